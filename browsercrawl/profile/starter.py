"""The commented profile that `init` writes."""

import json

_STARTER = """\
# A browsercrawl profile. Only the seeds are required; to use a line like #pages, remove its #.
# `browsercrawl check FILE` shows what it means, and `browsercrawl run FILE` crawls.

seeds:
  - url: {url}
    type: standard    # standard    everything below the URL's folder
                      # standard+   the same, and one step to any page that it links to
                      # one-page    this page alone
                      # one-page+   this page, and the pages that it links to
    #tags: [first-try]

# More seeds: a URL a line, or a table with the columns url, type and tags.
#seeds_file: seeds.csv

scope:
  #exclude_paths: ["*/search/*"]      # links not to follow
  #block_hosts: [ads.example.net]     # hosts to request nothing from
  #expand: [{{contains: /press/}}]      # links to follow outside the seed's folder
  #max_depth: 5

limits:
  #pages: 1000
  #bytes: 5GB
  #time: 2h

politeness:
  #delay: 0.5s
  #contact: https://example.org/about-our-crawler    # tells a site's owner who is visiting

process:
  #patterns: ["/news/"]               # pages whose text `browsercrawl export` gives; by default, all
  #fields: {{headline: h1}}
"""


def starter_profile(url: str) -> str:
    return _STARTER.format(url=json.dumps(url, ensure_ascii=False))
