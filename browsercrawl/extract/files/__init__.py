"""The links in files that are not pages: feeds, sitemaps, XML, PDF and Office documents."""
