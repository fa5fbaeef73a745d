"""The ordered rules that decide whether something is sent. The first that applies decides, and is put on record."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Flag, auto
from functools import cache

from ..model.policy import NOT_KNOWN_TO_READ, Ruling, Trigger
from ..model.reasons import Code
from . import commands
from .administration import is_administration
from .logouts import logs_out
from .messages import Message
from .tokens import Tokens, is_named_token


@dataclass(frozen=True, slots=True)
class Attempt:
    """A message that is about to be sent, and what is known of how it came about."""

    message: Message
    cause: Trigger
    signed_in: bool = False  # its host gets the login
    is_allowed: bool = False  # by `auth.allow`
    is_guarded: bool = False  # a page shows a link to it that carries a token, asks first, or names another method
    tokens: Tokens | None = None  # of the page that makes it
    is_habit: bool = False  # the page has made a POST of the same form unprompted
    is_from_stranger: bool = False  # another origin's frame makes it
    may_be_late: bool = False  # a control of unknown purpose was operated earlier, and may be its real cause


class Case(Flag):
    """The attempts that a rule looks at. The page makes its own ones unprompted, and the crawler causes the rest."""

    OWN_GET = auto()
    OWN_POST = auto()
    CAUSED_GET = auto()
    CAUSED_POST = auto()  # a socket message counts as a POST
    GET = OWN_GET | CAUSED_GET
    POST = OWN_POST | CAUSED_POST
    CAUSED = CAUSED_GET | CAUSED_POST
    ANY = GET | POST


@dataclass(frozen=True)
class Rule:
    name: str  # stored in the ledger, and explained in docs/safety.md
    case: Case
    applies: Callable[[Attempt], bool]
    refusal: Code | None = None  # with none, the message is sent
    signed_in: bool | None = None  # with none, it holds either way


def _always(attempt: Attempt) -> bool:
    return True


def _has_unsafe_method(attempt: Attempt) -> bool:
    return attempt.message.method not in ("GET", "HEAD", "OPTIONS", "POST", "SEND")


def _signs_out(attempt: Attempt) -> bool:
    return logs_out(attempt.message.url, signed_in=attempt.signed_in)


def _is_command(attempt: Attempt) -> bool:
    """A link to `/elections/vote` leads to an article. A button that asks for the same address votes."""
    return commands.is_command(attempt.message.url, needs_object=attempt.cause is Trigger.FOLLOWING)


def _is_operation_with_token(attempt: Attempt) -> bool:
    fields = attempt.message.fields
    return commands.names_unknown_operation(fields) and any(is_named_token(*field) for field in fields)


def _has_token_in_address(attempt: Attempt) -> bool:
    url, tokens = attempt.message.url, attempt.tokens
    # What scrolling and playing load is often signed, and no button stands behind it.
    is_passive = attempt.cause in (Trigger.SCROLLING, Trigger.PLAYING) and not attempt.may_be_late
    if tokens and (tokens.is_known_in(url) if is_passive else tokens.in_url(url)):
        return True
    return not commands.is_plain_asset(url) and any(is_named_token(*field) for field in attempt.message.fields)


def _has_token_in_fields(attempt: Attempt) -> bool:
    """A Web Forms page posts its token with everything, so there it tells nothing."""
    is_exempt = attempt.message.is_postback and attempt.cause is not Trigger.PAGE
    return not is_exempt and (attempt.tokens or Tokens()).in_fields(attempt.message.fields)


def _has_token_in_headers(attempt: Attempt) -> bool:
    """Frameworks put a token in the headers of every request, so it counts only where the control is unknown too."""
    return attempt.cause is Trigger.CONTROL and any(is_named_token(*each) for each in attempt.message.headers)


def _is_consent(attempt: Attempt) -> bool:
    """A dialog that blocks the page may as well be a poll, so there the request has to say what it is."""
    message = attempt.message
    if attempt.cause is Trigger.CONSENT and not message.names_write:
        return True
    return attempt.cause in (Trigger.CONSENT, Trigger.DISMISSING) and message.names_consent


def _is_playback(attempt: Attempt) -> bool:
    is_players_own = attempt.cause is Trigger.PLAYING and attempt.is_from_stranger
    return (attempt.message.asks_for_playback or is_players_own) and not attempt.message.operation_writes


def _is_scrolling(attempt: Attempt) -> bool:
    """It is how the page loads the rest of itself."""
    message = attempt.message
    is_harmless = message.turns_a_page or not message.operation_writes
    return attempt.cause is Trigger.SCROLLING and not attempt.may_be_late and is_harmless


def _turns_a_page(attempt: Attempt) -> bool:
    """Beside other fields, a page number may only say where something else happened."""
    message = attempt.message
    if attempt.cause in (Trigger.SCROLLING, Trigger.PAGING):
        return message.turns_a_page
    is_likely = message.asks_for_later_page and not attempt.signed_in and not message.is_postback
    return message.only_turns_a_page or is_likely


def _is_query(attempt: Attempt) -> bool:
    message = attempt.message
    if attempt.signed_in:
        return message.is_search and message.names_read
    return message.is_search or (message.names_read and attempt.cause is not Trigger.CONTROL)


WRITE = Code.POSSIBLE_WRITE
RULES = (
    Rule("unsafe-method", Case.ANY, _has_unsafe_method, Code.UNSAFE_METHOD),
    Rule("logout", Case.ANY, _signs_out, WRITE),
    Rule("preflight", Case.ANY, lambda attempt: attempt.message.method == "OPTIONS"),
    Rule("allowed", Case.ANY, lambda attempt: attempt.is_allowed),
    Rule("user-script", Case.CAUSED, lambda attempt: attempt.cause is Trigger.USER_SCRIPT),
    Rule("heartbeat", Case.POST, lambda attempt: attempt.message.is_heartbeat),
    Rule("unprompted", Case.OWN_POST, _always, signed_in=False),
    Rule("declared-write", Case.ANY, lambda attempt: attempt.message.declares_write, WRITE),
    Rule("declared-read", Case.ANY, lambda attempt: attempt.message.declares_read),
    Rule("guarded-link", Case.GET, lambda attempt: attempt.is_guarded, Code.TOKEN, signed_in=True),
    Rule("guarded-link", Case.GET, lambda attempt: attempt.is_guarded, WRITE),
    Rule("unprompted", Case.OWN_GET, _always),
    # Signed in, a page also saves things as it opens.
    Rule("query", Case.OWN_POST, lambda attempt: attempt.message.names_read),
    Rule("token", Case.OWN_POST, _has_token_in_fields, Code.TOKEN),
    Rule("names-write", Case.OWN_POST, lambda attempt: attempt.message.names_write, WRITE),
    Rule("unprompted", Case.OWN_POST, _always),
    # From here on the crawler is the cause. First links, and the GET requests of gestures.
    Rule("token", Case.CAUSED, _has_token_in_headers, Code.TOKEN, signed_in=True),
    Rule("token", Case.CAUSED_GET, _has_token_in_address, Code.TOKEN, signed_in=True),
    Rule("token", Case.CAUSED_GET, _is_operation_with_token, Code.TOKEN),
    Rule("command", Case.CAUSED_GET, _is_command, WRITE),
    Rule("reading", Case.CAUSED_GET, _always, signed_in=False),
    Rule("reading", Case.CAUSED_GET, lambda attempt: commands.is_plain_asset(attempt.message.url)),
    Rule(
        "administration",
        Case.CAUSED_GET,
        lambda attempt: is_administration(attempt.message.url),
        Code.ADMINISTRATION,
    ),
    Rule("command", Case.CAUSED_GET, lambda attempt: commands.may_be_command(attempt.message.url), WRITE),
    Rule(
        "unknown-operation",
        Case.CAUSED_GET,
        lambda attempt: commands.names_unknown_operation(attempt.message.fields),
        WRITE,
    ),
    Rule(
        "submit-button", Case.CAUSED_GET, lambda attempt: commands.presses_submit_button(attempt.message.fields), WRITE
    ),
    Rule("reading", Case.CAUSED_GET, _always),
    # A POST is sent only on a sign in the request itself. What its control says can forbid it, and is never enough.
    Rule("unreadable-body", Case.CAUSED_POST, lambda attempt: attempt.message.body is None, Code.UNREADABLE_BODY),
    Rule("link-handler", Case.CAUSED_POST, lambda attempt: attempt.cause is Trigger.LINK, WRITE),
    Rule("token", Case.CAUSED_POST, _has_token_in_fields, Code.TOKEN, signed_in=True),
    Rule("consent", Case.CAUSED_POST, _is_consent, signed_in=False),
    Rule("playback", Case.CAUSED_POST, _is_playback, signed_in=False),
    Rule("scrolling", Case.CAUSED_POST, _is_scrolling, signed_in=False),
    Rule("names-write", Case.CAUSED_POST, lambda attempt: attempt.message.names_write, WRITE),
    Rule("paging", Case.CAUSED_POST, _turns_a_page),
    Rule("postback", Case.CAUSED_POST, lambda attempt: attempt.message.is_postback, WRITE),
    Rule("query", Case.CAUSED_POST, _is_query),
    Rule("habit", Case.CAUSED_POST, lambda attempt: attempt.is_habit, signed_in=False),
    Rule(NOT_KNOWN_TO_READ, Case.CAUSED_POST, _always, WRITE),
)


def rule_on(attempt: Attempt) -> Ruling:
    is_get = attempt.message.method in ("GET", "HEAD")
    if attempt.cause is Trigger.PAGE:
        case = Case.OWN_GET if is_get else Case.OWN_POST
    else:
        case = Case.CAUSED_GET if is_get else Case.CAUSED_POST
    rule = next(rule for rule in _rules_for(case, attempt.signed_in) if rule.applies(attempt))
    return Ruling(attempt.cause, rule.name, rule.refusal)


@cache
def _rules_for(case: Case, signed_in: bool) -> list[Rule]:
    return [rule for rule in RULES if case in rule.case and rule.signed_in in (None, signed_in)]
