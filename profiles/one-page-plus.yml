# One Page+: the seed, and every page or file that it links to, on any host. Their links are not followed.
#
# It suits a front page, a newsletter or a reading list.

seeds:
  - url: https://www.example.org/reading-list
    type: one-page+

scope:
  block_hosts: [social.example]    # its share buttons lead nowhere worth keeping
