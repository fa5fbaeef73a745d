"""What the request policy is told about the control that is being operated."""

from ...model.policy import Trigger
from .controls import Control, Purpose

_TRIGGERS = {
    Purpose.CONSENT: Trigger.CONSENT,
    Purpose.PLAY: Trigger.PLAYING,
    Purpose.ONWARD: Trigger.PAGING,
    Purpose.PAGE: Trigger.PAGING,
    Purpose.EXPAND: Trigger.EXPANDING,
    Purpose.LINK: Trigger.LINK,
}


def trigger_of(control: Control, purpose: Purpose) -> Trigger:
    if purpose is Purpose.CONSENT and not control.speaks_of_consent:
        return Trigger.DISMISSING  # a dialog that merely blocks the page may be a poll
    return _TRIGGERS.get(purpose, Trigger.CONTROL)
