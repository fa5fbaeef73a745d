"""The recording proxy, the upstream client and the address guard."""
