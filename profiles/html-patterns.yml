# Picks the product pages out of a shop by their HTML, and extracts fields from them.
#
# Get the results with: browsercrawl export crawls/html-patterns --format csv

seeds:
  - https://shop.example.org/

scope:
  crawl_patterns: ["!/basket", "!sort="]    # negative patterns alone allow everything else

process:
  html_patterns: ['class="price"']    # exact text
  html_source: raw                    # as served; write `rendered` if a script adds the price
  fields:
    name: h1
    price: .price
    image: img.main@src               # an attribute in place of the text
  max_pages: 5000

browser:
  render: processed    # the other pages are only read for links, which is much faster
