"""The part of a site that a seed's URL stands for."""

import re
from typing import NamedTuple

from ..model.filetypes import FILE_EXTENSIONS, PAGE_EXTENSIONS
from ..model.urls import authority_of, extension_of, origin_of, path_of

# A dot alone does not make a file: /docs/3.11 and /people/j.doe are folders.
_FILE_ENDINGS = PAGE_EXTENSIONS | FILE_EXTENSIONS | {"atom", "json", "md", "rss", "xml"}
_PATH_PARAMETERS = re.compile(r";[^/=]+=[^/]*$")  # as in index.jsp;jsessionid=1
_ESCAPE = re.compile(r"%(?!2[5Ff])([0-9A-Fa-f]{2})")  # but not of % or /, which mean something else unescaped
WHOLE_HOST = "/*"  # as the path where a seed has landed: it is a sitemap or a feed, which stands for all of its host


class Home(NamedTuple):
    site: str
    folder: str  # ends with a slash
    page: str  # the path that names the folder without its slash, if the seed did

    @classmethod
    def of(cls, url: str) -> "Home":
        path = path_of(url)
        bare = _PATH_PARAMETERS.sub("", path)
        if bare.endswith("/") or extension_of(origin_of(url) + bare) in _FILE_ENDINGS:
            return cls(site_of(url), path[: path.rindex("/") + 1], "")
        return cls(site_of(url), path + "/", path)

    def holds(self, site: str, path: str) -> bool:
        if site != self.site:
            return False
        path = _unescaped(path)
        return path.startswith(_unescaped(self.folder)) or path == _unescaped(self.page)

    def is_above(self, other: "Home") -> bool:
        return self.holds(other.site, other.folder) and not other.holds(self.site, self.folder)

    def __str__(self) -> str:
        return self.site + (self.page or self.folder)


def site_of(url: str) -> str:
    """The host and port, without a leading `www.`."""
    return authority_of(url).removeprefix("www.").removesuffix(".")


def _unescaped(path: str) -> str:
    """For comparing only. A browser writes é as %C3%A9 where WordPress writes %c3%a9, and ~ may be %7E."""
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), path) if "%" in path else path
