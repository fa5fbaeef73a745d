"""How much of anything is read. Sizes are in bytes after decompression. Whatever passes a limit is reported."""

MAX_HTML_SIZE = 16_000_000  # also for SVG, and for all of a page's DOMs but the main one together
MAX_TAGS = 500_000  # a document
MAX_NESTING = 4000  # the parser's time grows with the square of this
MAX_INNER_DOCUMENTS = 8  # srcdoc or noscript within one another
MAX_CSS_SIZE = 16_000_000
MAX_MANIFEST_SIZE = 16_000_000  # also for feeds, other XML, and scripts
MAX_PDF_SIZE = 100_000_000
MAX_DOCUMENT_SIZE = 100_000_000  # an Office file, and the parts that are unpacked from it
MAX_SITEMAP_SIZE = 52_428_800  # the sitemap protocol's own
MAX_SITEMAP_URLS = 500_000  # ten times the protocol's, which many sites ignore

MAX_LINKS = 50_000  # a page or file
MAX_RESOURCES = 20_000  # a page or style sheet
MAX_URL_CHARACTERS = 50_000_000  # of one document's URLs together, which a long base multiplies
MAX_FORM_URLS = 2000  # a form
MAX_SET_SIZE = 100_000  # the tiles of an image, the parts of a IIIF manifest, or a language's search index
MAX_COLLECTION_MANIFESTS = 200
MAX_SEGMENTS = 100_000  # a stream
LIVE_WINDOW_SECONDS = 300
MAX_TEXT_LENGTH = 1_000_000  # characters of a page's visible text; processed content is not cut

MAX_SNIFF_SIZE = 1_000_000  # a larger page gets a browser without being searched for scripts
