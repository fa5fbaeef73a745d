"""Pure decisions about where a crawl goes: no I/O, no clock."""
