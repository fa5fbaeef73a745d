# Standard: everything below the seed's folder.
#
# Pages under /news/ are followed, over http or https and with or without www. Their images, scripts and videos are
# captured from any host, and so are the documents that they link to on example.org. /about is left out.

seeds:
  - https://www.example.org/news/

limits:
  bytes: 10GB
