# Standard+: everything below the seed's folder, and one step beyond it.
#
# A page elsewhere that the blog links to is captured whole, but its own links are not followed. Use it to keep the
# sources that a site cites.

seeds:
  - url: https://www.example.org/blog/
    type: standard+

limits:
  per_host: {bytes: 2GB}    # no cited site can take the whole budget
