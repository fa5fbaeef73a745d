"""Showing an archive to a reader: pywb's frame and service worker, with the answers that each page's own crawl got."""
