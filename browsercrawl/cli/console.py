"""Messages for people. They go to standard error, which leaves standard output to data."""

import typer

from ..model.text import printable

SECONDS_BETWEEN_LINES = 10  # of progress, where there is no live display


def say(message: str, colour: str | None = None) -> None:
    typer.secho("\n".join(map(printable, message.split("\n"))), err=True, fg=colour)


def warn(message: str) -> None:
    say(f"Warning: {message}", "yellow")


def complain(message: str) -> None:
    say(f"Error: {message}", "red")
