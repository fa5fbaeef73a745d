"""What the request policy is told about the control that is being operated."""

from ...model.policy import Trigger
from .controls import Purpose

_TRIGGERS = {
    Purpose.CONSENT: Trigger.CONSENT,
    Purpose.PLAY: Trigger.PLAYING,
    Purpose.ONWARD: Trigger.PAGING,
    Purpose.PAGE: Trigger.PAGING,
    Purpose.EXPAND: Trigger.EXPANDING,
    Purpose.LINK: Trigger.LINK,
}


def trigger_of(purpose: Purpose) -> Trigger:
    return _TRIGGERS.get(purpose, Trigger.CONTROL)
