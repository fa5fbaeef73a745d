# Rules for the whole collection, and rules for one seed. Both apply.
#
# See the result for each seed with: browsercrawl check profiles/collection-and-seed-rules.yml

scope:
  block_hosts: [ads.example.net]
  block:
    - regex: '[?&]print=1'
  max_depth: 6

limits:
  per_seed: {bytes: 5GB}

seeds:
  # This one has only the collection's rules.
  - https://library.example.org/

  - url: https://www.example.org/council/
    tags: [council]
    scope:
      block_hosts: [video.example]    # blocks add up, and this one does not bind the library
      expand:
        - contains: example.org/press/
        - surt: "http://(org,example,minutes,"
      max_depth: 10                   # a single value replaces the collection's
      ignore_robots: true             # the council has agreed to it
    limits: {bytes: 500MB}            # of two limits, the lower holds
