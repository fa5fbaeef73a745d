"""What a URL's extension or a response's media type says about its content."""

from .urls import extension_of

AUDIO_VIDEO_EXTENSIONS = frozenset(
    {"3gp", "aac", "aif", "aiff", "avi", "flac", "flv", "m2ts", "m3u8", "m4a", "m4s", "m4v", "mid", "mkv", "mov"}
    | {"mp3", "mp4", "mpd", "mpeg", "mpg", "oga", "ogg", "ogv", "opus", "wav", "weba", "webm", "wma", "wmv"}
)
DOCUMENT_EXTENSIONS = frozenset(  # whose text is extracted
    {"csv", "doc", "docx", "epub", "odp", "ods", "odt", "pdf", "pps", "ppsx", "ppt", "pptx", "rtf", "tsv", "txt"}
    | {"xls", "xlsm", "xlsx"}
)
FILE_EXTENSIONS = (AUDIO_VIDEO_EXTENSIONS | DOCUMENT_EXTENSIONS) | (
    {"ics", "odg", "ps"}
    | {"7z", "bz2", "gz", "iso", "rar", "tar", "tgz", "xz", "zip", "zst"}
    | {"avif", "bmp", "gif", "heic", "ico", "jp2", "jpeg", "jpg", "png", "svg", "tif", "tiff", "webp"}
)
_ASSET_EXTENSIONS = FILE_EXTENSIONS | {"css", "eot", "js", "mjs", "otf", "ts", "ttf", "vtt", "wasm", "woff", "woff2"}
HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
ENDLESS_TYPES = ("text/event-stream", "multipart/x-mixed-replace")
PLAYLIST_TYPES = frozenset(
    {"application/vnd.apple.mpegurl", "application/x-mpegurl", "audio/mpegurl", "audio/x-mpegurl"}
    | {"application/dash+xml"}
)
PAGE_EXTENSIONS = frozenset(
    {"action", "ashx", "asp", "aspx", "cfm", "cgi", "do", "htm", "html", "jsf", "jsp", "jspa", "jspx", "page"}
    | {"php", "php3", "php4", "php5", "phtml", "pl", "py", "shtm", "shtml", "xhtml"}
)


def names_file(url: str) -> bool:
    """Whether the extension names a document, archive, image, audio or video."""
    return extension_of(url) in FILE_EXTENSIONS


def names_asset(url: str) -> bool:
    """Whether it names such a file, or a script, style sheet or font: what a server hands out as it is."""
    return extension_of(url) in _ASSET_EXTENSIONS


def names_document(url: str) -> bool:
    return extension_of(url) in DOCUMENT_EXTENSIONS


def names_media(url: str) -> bool:
    return extension_of(url) in AUDIO_VIDEO_EXTENSIONS


def is_media_type(media_type: str) -> bool:
    return media_type.startswith(("audio/", "video/")) or media_type in PLAYLIST_TYPES
