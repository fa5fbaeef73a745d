"""Readers' comments, where the markup names each one."""

from collections.abc import Mapping
from typing import Any

from selectolax.lexbor import LexborNode

from .metadata import declares_discussion
from .visible import text_of

_COMMENT = ":is(div,li,article,section).comment:not(pre *,code *,:has(h1))"
_FORUM = "[itemtype$=DiscussionForumPosting],[itemtype$=QAPage]"


def is_forum(body: LexborNode, metadata: Mapping[str, Any]) -> bool:
    """There the posts are the page's own text."""
    return declares_discussion(metadata) or body.css_first(_FORUM) is not None


def take_comments(body: LexborNode) -> str:
    """Removes them from the tree."""
    comments = body.css(f"{_COMMENT}:not({_COMMENT} *)")
    for comment in comments:
        for control in reversed(comment.css("button,textarea,select,label")):
            control.decompose()
    text = "\n\n".join(filter(None, map(text_of, comments)))
    for comment in comments:
        comment.decompose()
    return text
