# A documentation site, chosen by hosts and paths.

seeds:
  - https://docs.example.org/

scope:
  hosts: [docs.example.org, api.example.org]    # these replace the seed's folder as its home
  include_paths: ["*/guide/*", "*/reference/*"]    # * also matches slashes, so /en/v2/guide/ is in
  exclude_paths: ["*/v1/*", "*/search/*"]          # an exclusion wins over an inclusion

process:
  patterns: ["!/changelog"]    # archived, but left out of `export --format markdown`
