"""Why something is missing. The crawl stores and compares codes; a reason becomes a sentence only when it is shown."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Self

_PATCH = "Run `browsercrawl patch` later."
_MORE_TIME = "Raise browser.page_timeout, and crawl the page again."
_OWN_SCRIPT = "If the rest matters, record it by hand, or reach it with a script of your own in browser.scripts."
_BY_HAND = "Record the results that matter by hand, or make them seeds."
_LOOK = "Compare the page's replay with the live page."
_ALLOW = "If it only reads, admit it in auth.allow."
_ASK_OWNER = "Ask the site's owner to admit the crawler's user agent, or for a header to send."
_CHECK_SEED = "Check its address. If a browser can open it, sign in or ask the site's owner to admit the crawler."


class Code(StrEnum):
    """The values are stored, and users' scripts rely on them. In `sentence`, {} stands for the reason's detail."""

    sentence: str
    fix: str

    def __new__(cls, value: str, sentence: str = "{}", fix: str = "") -> Self:
        code = str.__new__(cls, value)
        code._value_, code.sentence, code.fix = value, sentence, fix
        return code

    # The network. The detail is the client's own account.
    DNS = "dns", "{}", "Check the host's name, or give its address in network.resolve."
    CONNECTION_REFUSED = "connection-refused", "{}", _PATCH
    UNREACHABLE = "unreachable", "{}", _PATCH
    TIMEOUT = "timeout", "{}", _PATCH
    RESET = "reset", "{}", _PATCH
    TLS = "tls", "{}", "Try the site's http address."
    PROTOCOL = "protocol", "{}", _PATCH
    FORBIDDEN_ADDRESS = "forbidden-address", "{}", "Add the range to network.allow_private."
    UNVERIFIED = "unverified", "{}", "Name the site's certificate authority in SSL_CERT_FILE."
    PROXY = "proxy", "{}", "Check the proxy, then run `browsercrawl patch`."

    # The server's answer.
    HTTP_ERROR = "http-error", "HTTP {}", _PATCH
    DENIED = "denied", "the server denied it with HTTP {}", f"If a browser is let in: {_ASK_OWNER}"
    SEED_ERROR = "seed-error", "the seed answers HTTP {}", _CHECK_SEED
    SERVER_GIVEN_UP = "server-given-up", "its server was given up: {}", _PATCH
    BROKE_OFF = "broke-off", "the server broke off or stalled", _PATCH
    ENDLESS = "endless", "cut because it did not end", "Raise browser.page_timeout to record more of it."
    ENDLESS_AGAIN = "endless-again", "it does not end, and its start is archived", "None is needed."
    CHALLENGE = "challenge", "bot challenge ({})", _ASK_OWNER
    LOGIN_LOST = "login-lost", "the login was lost: {}", "Run `browsercrawl login`, then `browsercrawl patch`."
    LOGIN_IN_DOUBT = (
        "login-in-doubt",
        "it offers to sign in, and no page has shown that the login works",
        "If members' pages are lacking, run `browsercrawl login` and crawl again.",
    )
    REDIRECT_LOOP = "redirect-loop", "redirect loop", "Check whether a browser can open it."
    TOO_MANY_REDIRECTS = "too-many-redirects", "more than {} redirects in a row", "Make its target a seed."
    BROKEN_REDIRECT = "broken-redirect", "it redirects to something that is not an http or https URL", "None exists."
    HOST_PAUSED = "host-paused", "its host had asked for a pause", _PATCH
    PARKED = "parked", "a parked domain's placeholder, archived without a browser", "If it is real, make it a seed."

    # Rules, limits and the crawler's own bounds.
    RULE = "rule"
    WITHDRAWN = "withdrawn", "the seed was removed from the profile", "Put the seed back, and run with --continue."
    ROBOTS = "robots", "{}/robots.txt disallows it", "With the owner's permission, set scope.ignore_robots."
    ROBOTS_UNREADABLE = "robots-unreadable", "robots.txt answered HTTP {}, which allows nothing", _PATCH
    LIMIT = "limit", "{}", "Raise the limit, and run with --continue."
    CUT_AT_LIMIT = "cut-at-limit", "cut at a limit", "Raise the limit, and run with --continue."
    TRAP = "trap", "{}", "If these pages are content, set `scope: {traps: false}` and run with --continue."
    TOO_MANY_SITEMAPS = "too-many-sitemaps", "a seed reads at most {} sitemaps", "Divide the site among seeds."
    SITEMAPS_TOO_DEEP = "sitemaps-too-deep", "sitemaps nest more than {} deep", "Make their URLs seeds."
    TOO_MANY_EMBEDS = "too-many-embeds", "{}", _LOOK

    # Requests of a page that were not sent, or not answered.
    UNSAFE_METHOD = "unsafe-method", "PUT, PATCH and DELETE are never sent", "None is needed: it would change the site."
    POSSIBLE_WRITE = "possible-write", "held back, because it might change the site", _LOOK
    TOKEN = "token", "held back: it carries an anti-forgery token, or its page asks before sending it", _ALLOW
    ADMINISTRATION = (
        "administration",
        "held back: it leads to an editor, settings or the administration",
        _ALLOW,
    )
    UNREADABLE_BODY = "unreadable-body", "held back, because its body could not be read", _LOOK
    UPLOAD_TOO_LARGE = "upload-too-large", "its body is larger than {}, and was not sent", _LOOK
    SOCKET = "socket", "its content comes over a WebSocket, which replay can answer only as it was recorded", _LOOK
    NO_ANSWER = "no-answer", "no answer while its page was open", _MORE_TIME
    LEFT_BEHIND = "left-behind", "not awaited, because its answers change nothing", "None is needed."
    THIRD_PARTY = "third-party", "an advertiser's, tracker's or widget's, which holds no content", "None is needed."

    # Why a page may lack something.
    EMBED_MISSING = "embed-missing", "it did not get {}", _PATCH
    STILL_WAITING = "still-waiting", "no answer came from {}", _MORE_TIME
    PAGE_TIMEOUT = "page-timeout", "the page was not finished after {} s", _MORE_TIME
    NEVER_AT_REST = "never-at-rest", "the page never came to rest", _MORE_TIME
    SCRIPT_LOOP = "script-loop", "a script ran without end and was stopped", _LOOK
    SCROLLING_BOUND = "scrolling-bound", "{}", _MORE_TIME
    EXPLORING_BOUND = "exploring-bound", "{}", _OWN_SCRIPT
    CONTROLS_VANISHED = "controls-vanished", "some controls vanished before they could be tried", _OWN_SCRIPT
    MAP_GOES_FURTHER = "map-goes-further", "a map or picture was captured only around its first view", _OWN_SCRIPT
    ROUTES_LEFT = "routes-left", "some links were not followed through the page's router", _LOOK
    POSTS_CLASH = "posts-clash", "only `browsercrawl replay` can tell apart its POSTs to {}", _LOOK
    SEARCH_BOX = "search-box", "a search box's results are not archived", _BY_HAND
    FORM_LEFT = "form-left", "a form was not filled in ({})", _BY_HAND
    DATE_PICKER = "date-picker", "a date picker was not operated", _OWN_SCRIPT
    FORM_NOT_SENT = "form-not-sent", "the page submits a form by itself, which was not sent", _LOOK
    FRAME_NAVIGATED = "frame-navigated", "a frame sent the page elsewhere", "Block the frame's host."
    NOT_SHOWN = "not-shown", "the browser did not show the page ({})", _LOOK
    SCRIPT_BROKEN = "script-broken", "the page broke the crawler's script ({})", _LOOK
    USER_SCRIPT_FAILED = "user-script-failed", "{}", "Correct the script."
    MARKUP_TOO_LARGE = "markup-too-large", "the rendered page is too large to read in full", _LOOK
    BODY_TOO_LARGE = "body-too-large", "the browser was not given a body of more than {}", _LOOK
    TAB_FAILED = "tab-failed", "{}", "Run `browsercrawl patch` with more free memory or fewer tabs."
    WORKER_FAILED = "worker-failed", "the worker's process ended or froze", _PATCH
    PARTLY_READ = "partly-read", "{}", "Make the URLs that it would have led to seeds."
    UNREADABLE = "unreadable", "could not be read: {}", "Make the URLs that it would have led to seeds."
    TEXT_FAILED = "text-failed", "its text could not be extracted: {}", "Extract the text from the WARC files."
    VIDEO_UNRESOLVED = "video-unresolved", "{}", "Upgrade yt-dlp[default], and crawl the page again."
    VIDEO_BOT_CHECK = "video-bot-check", "a bot check: {}", "Crawl the page again later, or from another address."
    VIDEO_UNAVAILABLE = "video-unavailable", "{}", "If it plays in a browser here, crawl the page again."
    MEDIA_REFUSED = "media-refused", "part of a recording was refused: {}", "Crawl the page again, for fresh URLs."
    PLAYER_NOT_STARTED = "player-not-started", "{} did not start, and will not play in replay", _LOOK

    # In imported files.
    ORIGINAL_MISSING = "original-missing", "a revisit whose original is not here", "Import the earlier crawl's files."

    # From a ledger that stored sentences, where no code fits.
    OTHER = "other", "{}", _LOOK


# Their detail is the name of the rule that decided.
_BY_SAFETY_RULE = (Code.UNSAFE_METHOD, Code.POSSIBLE_WRITE, Code.TOKEN, Code.ADMINISTRATION)


@dataclass(frozen=True, slots=True)
class Reason:
    code: Code
    detail: str = ""

    def __str__(self) -> str:
        sentence = self.code.sentence.format(self.detail)
        return f"{sentence} ({self.detail})" if self.code in _BY_SAFETY_RULE and self.detail else sentence


class Omission(NamedTuple):
    """Something on a page that was seen and left."""

    reason: Reason
    own: bool = True  # it affects the page's own content, and so makes the page incomplete
