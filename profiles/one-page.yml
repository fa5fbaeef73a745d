# One Page: each seed alone, with everything that it needs to display. No link is followed.

seeds:
  - url: https://www.example.org/2024/election-results
    type: one-page
    tags: [election]
  - url: https://news.example.net/live/count
    type: one-page
    tags: [election, press]

browser:
  screenshots: true
