"""From bytes or a rendered document to links, media segments and content."""
