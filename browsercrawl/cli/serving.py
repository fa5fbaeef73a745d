"""The `serve` command."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from .console import say


def serve(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A collection, or a folder with collections and profiles.")
    ] = Path(),
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="Default: any that is free.")] = 0,
    registry: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The registry of snapshots, if it is not DIR/harvests.")
    ] = None,
) -> None:
    """Serve the dashboard: watch crawls, read reports, and edit the scope with a preview.

    It listens on loopback only, at an address with a token that changes on every start.
    """
    from ..web import server

    def announce(address: str) -> None:
        print(address, flush=True)
        say("Open this address in a browser. Ctrl-C closes the dashboard; crawls started there go on.")

    with suppress(KeyboardInterrupt):
        server.serve(folder, port, registry, announce)
