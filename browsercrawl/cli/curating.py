"""The commands with which a collection is curated."""

import typer


def register(app: typer.Typer) -> None:
    pass
