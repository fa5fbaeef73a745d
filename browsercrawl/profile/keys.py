"""Every key of a profile. The reader, the reference and the JSON Schema all come from this table."""

from ruamel.yaml.nodes import Node, ScalarNode

from ..model.about import ELEMENTS, about_of
from ..model.judgement import SeedType
from ..scope.limits import Limits
from ..scope.regexes import check_regex
from . import builders, values
from .addresses import parse_host, parse_host_name, parse_seed_url
from .forms import Either, ListOf, Located, MapOf, PathValue, Section, Setting, Value
from .profile import BrowserOptions, NetworkOptions, Politeness
from .quantities import parse_count, parse_duration, parse_size


def _is_text(node: Node) -> bool:
    return isinstance(node, ScalarNode)


def _is_boolean(node: Node) -> bool:
    return _is_text(node) and node.value.strip().lower() in values.BOOLEANS


def _choice(*choices: str) -> Value:
    return Value(" or ".join(choices), values.one_of(*choices), {"enum": list(choices)})


def _number(lowest: int, highest: int) -> Value:
    schema = {"type": "integer", "minimum": lowest, "maximum": highest}
    return Value(f"{lowest} to {highest}", values.between(lowest, highest), schema)


_STRING = {"type": "string"}
_COMMAS = r"[,;]\s+|\n"
_BOOLEAN = Value("true or false", values.boolean, {"enum": [True, False, *values.BOOLEANS]})
_COUNT = Value("count", parse_count)
_SIZE = Value("size", parse_size)
_INTERVAL = Value("duration, or hourly, daily, weekly, monthly, quarterly, yearly or never", values.interval)
_REGEX = Value("regex", check_regex)
_HOST_NAME = Value("host", parse_host_name, _STRING)
_HOSTS = ListOf(Value("hosts", parse_host, _STRING), r"[,;]?\s+|,(?=[\w*-]{1,63}\.)")
_ROBOTS_HOSTS = ListOf(Value("hosts", values.robots_host, _STRING), _HOSTS.separator)
_GLOBS = ListOf(Value("globs", values.glob, _STRING, one_line=True), _COMMAS)
_PATTERNS = ListOf(Value("patterns", values.pattern, one_line=True), r"\|\||\n")

CONDITION = Section(
    "rule",
    builders.condition,
    {
        "contains": Setting(Value("text", str), "Text anywhere in the URL, case-sensitive."),
        "regex": Setting(_REGEX, "A regex, searched for anywhere in the URL."),
        "surt": Setting(Value("SURT", values.surt, _STRING), "A SURT prefix, such as `http://(org,example,`."),
    },
)
_CONDITIONS = ListOf(Either("rules", _is_text, Value("text", builders.bare_condition, one_line=True), CONDITION))

PLATFORM_RULES = Section(
    "platform-rules",
    lambda stated, _: stated.get("except") or True,
    {
        "except": Setting(
            ListOf(Value("names", values.platform, _STRING), r"[,;\s]+"), "The platforms to use no rules for."
        )
    },
)

SCOPE = Section(
    "scope",
    builders.rules,
    {
        "hosts": Setting(_HOSTS, "Makes these hosts the home. `*.example.org` covers the domain and its subdomains."),
        "include_paths": Setting(_GLOBS, "Follow only links whose path matches one of these."),
        "exclude_paths": Setting(_GLOBS, "Block links whose path matches. Embeds still load."),
        "crawl_patterns": Setting(_PATTERNS, "Follow only links that hold a pattern, anywhere on the seed's domain."),
        "crawl_regex": Setting(_REGEX, "Like `crawl_patterns`, which it replaces at its level."),
        "block_hosts": Setting(_HOSTS, "Request nothing from these hosts or their subdomains."),
        "block": Setting(_CONDITIONS, "Request nothing that matches, embeds and redirects included."),
        "expand": Setting(_CONDITIONS, "Also follow links that match, wherever they lead."),
        "max_depth": Setting(Value("count", values.depth), "The most links from the seed.", "-1"),
        "ignore_robots": Setting(
            Either("true, false or hosts", _is_boolean, _BOOLEAN, _ROBOTS_HOSTS),
            "Ignore robots.txt everywhere, or on these hosts and their subdomains.",
            "false",
        ),
        "linked_documents": Setting(
            _BOOLEAN, "Capture linked files on the seed's domain, outside the home too.", "true"
        ),
        "media": Setting(_BOOLEAN, "Capture audio and video.", "true"),
        "media_max_height": Setting(Value("pixels", values.height), "The tallest video rendition to choose.", "1080"),
        "sitemaps": Setting(_BOOLEAN, "Take links from sitemaps. Off by default where `max_depth` is set.", "true"),
        "traps": Setting(_BOOLEAN, "Set aside families of URLs that keep yielding nothing new.", "true"),
        "platform_rules": Setting(
            Either(
                "true, false or {except: names}",
                _is_text,
                Value("", values.platform_switch, _BOOLEAN.json),
                PLATFORM_RULES,
            ),
            "Block the views and the administration of known site software.",
            "true",
        ),
        "ignore_parameters": Setting(
            ListOf(Value("names", values.parameter_name, _STRING), r"[,;\s]+"),
            "URLs that differ only in these parameters are one page. `*` is a wildcard, as in `utm_*`.",
        ),
    },
)

PROCESS = Section(
    "process",
    builders.process,
    {
        "patterns": Setting(_PATTERNS, "Process only pages whose URL holds a pattern."),
        "regex": Setting(_REGEX, "Like `patterns`, which it replaces."),
        "html_patterns": Setting(ListOf(Value("texts", str, exact=True)), "Process only pages that hold one, exactly."),
        "html_source": Setting(_choice("raw", "rendered"), "Where `html_patterns` are looked for.", "raw"),
        "fields": Setting(
            MapOf(Value("name", str), Value("selector", values.selector, _STRING)),
            "Values to extract by CSS selector. `img@src` takes an attribute in place of the text.",
        ),
        "max_pages": Setting(_COUNT, "End the crawl once this many pages are processed.", "-1"),
    },
)

LIMIT_GROUP = Section(
    "limit-group",
    builders.plain(Limits),
    {
        "pages": Setting(_COUNT, "The most pages.", "-1"),
        "objects": Setting(_COUNT, "The most archived responses.", "-1"),
        "bytes": Setting(_SIZE, "The most body bytes, as received.", "-1"),
        "time": Setting(Value("duration", parse_duration), "The longest time spent running.", "-1"),
    },
)

LIMITS = Section(
    "limits",
    builders.limits,
    {
        **LIMIT_GROUP.keys,
        "per_seed": Setting(LIMIT_GROUP, "Limits for each seed."),
        "per_host": Setting(LIMIT_GROUP, "Limits for each host."),
        "hosts": Setting(MapOf(_HOST_NAME, LIMIT_GROUP), "Limits for named hosts, each with its subdomains."),
        "file_size": Setting(_SIZE, "The largest single body. Without it, one of unknown size is cut at 20 GB.", "-1"),
    },
)

POLITENESS = Section(
    "politeness",
    builders.plain(Politeness),
    {
        "delay": Setting(Value("duration", values.delay), "The least time between pages or files of a host.", "0.5s"),
        "pages_per_host": Setting(_number(1, 1000), "The most pages open at one host.", "2"),
        "pages_per_address": Setting(_number(1, 1000), "The most pages open at one IP address.", "8"),
        "robots_for_embeds": Setting(_BOOLEAN, "Apply robots.txt to embeds too.", "false"),
        "name": Setting(
            Value("text", values.crawler_name, _STRING),
            "The crawler's name in the user agent. robots.txt is obeyed under both it and `browsercrawl`.",
            "browsercrawl",
        ),
        "contact": Setting(Value("text", values.contact, _STRING), "A URL or mail address, added to the user agent."),
    },
)

EXPLORE = Section(
    "explore",
    builders.explore,
    {
        "except_urls": Setting(_CONDITIONS, "Pages whose controls are left alone. They are still scrolled."),
        "except_selectors": Setting(
            ListOf(Value("selectors", values.element_selector, _STRING, one_line=True)),
            "CSS selectors of elements that are left alone, with all that is in them.",
        ),
    },
)

BROWSER = Section(
    "browser",
    builders.plain(BrowserOptions),
    {
        "tabs": Setting(_number(1, 256), "How many pages are open at once. By default it follows the machine."),
        "processes": Setting(_number(1, 64), "How many processes share the tabs. By default it follows the machine."),
        "executable": Setting(Value("path", str, _STRING), "The Chromium to use, by path or by its name on PATH."),
        "viewport": Setting(Value("width x height", values.viewport, _STRING), "The window's size.", "1280x720"),
        "locale": Setting(Value("language tag", values.locale, _STRING), "The language to ask sites for.", "en-US"),
        "page_timeout": Setting(Value("duration", values.timeout), "The longest visit to one page.", "90s"),
        "render": Setting(
            _choice("all", "processed"), "`processed` gives a browser only to pages to be processed.", "all"
        ),
        "explore": Setting(
            Either("true, false or exceptions", _is_text, _BOOLEAN, EXPLORE),
            "Use a page's controls to reveal more content.",
            "true",
        ),
        "screenshots": Setting(_BOOLEAN, "Archive a picture of each page.", "false"),
        "scripts": Setting(
            ListOf(PathValue("paths", values.script_file, _STRING)),
            "JavaScript files to run in each page, or in those that a file's `// @include` lines name.",
        ),
        "user_agent": Setting(
            Value("text", values.user_agent, _STRING),
            "In place of the browser's own. The crawler's name, version and contact still follow it.",
        ),
        "sandbox": Setting(_BOOLEAN, "Run Chromium in its sandbox.", "true"),
    },
)

NETWORK = Section(
    "network",
    builders.plain(NetworkOptions),
    {
        "proxy": Setting(Value("URL", values.proxy, _STRING), f"An upstream proxy: {', '.join(values.PROXY_SCHEMES)}."),
        "resolve": Setting(
            MapOf(_HOST_NAME, Value("address", values.address, _STRING)), "IP addresses to use in place of DNS."
        ),
        "allow_private": Setting(
            ListOf(Value("ranges", values.address_range, _STRING), _COMMAS),
            "Private address ranges that any seed may reach, such as `10.1.0.0/16`.",
        ),
    },
)

AUTH = Section(
    "auth",
    builders.auth,
    {
        "state": Setting(
            PathValue("path", values.state_file, _STRING), "A browser state saved by `browsercrawl login`."
        ),
        "cookies": Setting(
            PathValue("path", values.cookies_file, _STRING), "A cookies.txt, or a JSON list of cookies."
        ),
        "user": Setting(Value("text", values.user), "The user name for HTTP Basic authentication."),
        "password_env": Setting(Value("name", values.variable, _STRING), "The environment variable with the password."),
        "allow": Setting(_CONDITIONS, "Send what matches, although it is not known to only read."),
    },
)

ABOUT = Section(
    "about",
    lambda stated, _: about_of(stated),
    {element: Setting(ListOf(Value("texts", str)), meaning) for element, meaning in ELEMENTS.items()},
)

SEED = Section(
    "seed",
    builders.seed,
    {
        "url": Setting(Value("URL", parse_seed_url, _STRING), "Where to start. With no scheme: https, and then http."),
        "type": Setting(
            Value(", ".join(SeedType), values.seed_type, _STRING | {"examples": [each.value for each in SeedType]}),
            "How far to go from the URL.",
            "standard",
        ),
        "tags": Setting(ListOf(Value("texts", values.tag), values.TAG_SEPARATOR), "Labels for reports and exports."),
        "about": Setting(ABOUT, "This seed's description, in Dublin Core."),
        "scope": Setting(SCOPE, "This seed's rules, which apply together with the collection's."),
        "limits": Setting(LIMIT_GROUP, "This seed's limits. Of these and `limits.per_seed`, the lower holds."),
        "every": Setting(_INTERVAL, "How often `run --due` crawls this seed, in place of the collection's `every`."),
        "auth": Setting(AUTH, "How to crawl this seed signed in."),
        "headers_env": Setting(
            MapOf(Value("header", values.header_name, _STRING), Value("variable", values.variable, _STRING)),
            "Headers that the site's owner gave you, each with the environment variable that holds its value. "
            "They go only to the hosts that this seed crawls on its own domain, and are never stored.",
        ),
    },
)

PROFILE = Section(
    "profile",
    lambda stated, _: stated,
    {
        "name": Setting(
            Value("text", values.name), "The collection's name. By default, the file's without its ending."
        ),
        "output": Setting(
            PathValue("path", values.folder, _STRING),
            "The collection's folder. By default `crawls/NAME` under the working directory.",
        ),
        "about": Setting(ABOUT, "The collection's description, in Dublin Core."),
        "seeds": Setting(
            ListOf(
                Located(Either("URLs or seeds", _is_text, Value("URL", builders.bare_seed, _STRING), SEED)),
                r"\n|[,;]?\s(?=https?://)",
            ),
            "Where to start. Required unless there is a `seeds_file`.",
        ),
        "seeds_file": Setting(
            PathValue("path", values.existing_file, _STRING),
            "A file with a URL a line, or a table with the columns `url`, `type` and `tags`.",
        ),
        "every": Setting(_INTERVAL, "How often `run --due` crawls each seed.", "never"),
        "notify_env": Setting(
            Value("variable", values.variable, _STRING),
            "The environment variable with the Apprise URLs to tell of a failed crawl, a failed seed or new gaps.",
        ),
        "scope": Setting(SCOPE, "Rules for every seed."),
        "process": Setting(PROCESS, "Which pages have their content extracted for `export`."),
        "limits": Setting(LIMITS, "Ceilings for the crawl, its seeds and its hosts."),
        "politeness": Setting(POLITENESS, "How gently sites are treated."),
        "browser": Setting(BROWSER, "How pages are rendered."),
        "network": Setting(NETWORK, "How sites are reached."),
    },
)
