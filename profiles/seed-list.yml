# Seeds kept in a spreadsheet, with a budget for each.

seeds_file: seed-list.csv

limits:
  per_seed: {pages: 2000, bytes: 1GB}
  time: 12h

politeness:
  contact: https://library.example.org/web-archive
