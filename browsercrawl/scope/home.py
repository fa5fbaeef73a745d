"""The part of a site that a seed's URL stands for."""

from typing import NamedTuple

from ..model.filetypes import FILE_EXTENSIONS, PAGE_EXTENSIONS
from ..model.urls import authority_of, extension_of, path_of

# A dot alone does not make a file: /docs/3.11 and /people/j.doe are folders.
_FILE_ENDINGS = PAGE_EXTENSIONS | FILE_EXTENSIONS | {"atom", "json", "md", "rss", "xml"}
WHOLE_HOST = "/*"  # as the path where a seed has landed: it is a sitemap or a feed, which stands for all of its host


class Home(NamedTuple):
    site: str
    folder: str  # ends with a slash
    page: str  # the path that names the folder without its slash, if the seed did

    @classmethod
    def of(cls, url: str) -> "Home":
        path = path_of(url)
        if path.endswith("/") or extension_of(url) in _FILE_ENDINGS:
            return cls(site_of(url), path[: path.rindex("/") + 1], "")
        return cls(site_of(url), path + "/", path)

    def holds(self, site: str, path: str) -> bool:
        return site == self.site and (path.startswith(self.folder) or path == self.page)

    def is_above(self, other: "Home") -> bool:
        return self.site == other.site and self.folder != other.folder and other.folder.startswith(self.folder)

    def __str__(self) -> str:
        return self.site + (self.page or self.folder)


def site_of(url: str) -> str:
    """The host and port, without a leading `www.`."""
    return authority_of(url).removeprefix("www.").removesuffix(".")
