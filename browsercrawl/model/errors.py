"""The two ways in which a command fails with a message instead of a traceback."""


class UsageError(Exception):
    """The profile, a file or an argument is wrong. The message names the cause and the fix."""


class CannotContinue(Exception):
    """The input was fine, but the machine or the collection does not let the work go on."""
