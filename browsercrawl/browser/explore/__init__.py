"""Finding and operating a page's controls."""
