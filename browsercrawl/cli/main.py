"""The `browsercrawl` command: its subcommands, and how errors become exit codes."""

import os
import sys
from typing import Annotated

import typer

from .. import __version__
from ..model.errors import CannotContinue, UsageError
from . import (
    crawling,
    curating,
    domains,
    exporting,
    keeping,
    login,
    patching,
    profiles,
    replaying,
    reporting,
    searching,
    serving,
    snapshots,
    steering,
    verifying,
)
from .console import complain
from .process import prepare_process

app = typer.Typer(
    name="browsercrawl",
    help="Archive JavaScript-heavy sites into WARC with a real browser. Start with: browsercrawl run https://example.org/",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"]},
)
app.command()(crawling.run)
app.command()(profiles.init)
app.command()(profiles.check)
app.command()(steering.explain)
app.command()(steering.preview)
app.command()(reporting.report)
app.command()(searching.search)
app.command()(exporting.export)
app.command()(keeping.keep)
app.command()(keeping.discard)
app.command()(verifying.verify)
app.command()(patching.patch)
app.command()(replaying.replay)
app.command()(serving.serve)
app.command()(login.login)
curating.register(app)
app.add_typer(domains.app, name="domains")
app.add_typer(snapshots.app, name="snapshot")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"browsercrawl {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if sys.platform == "win32":
        complain("browsercrawl needs Linux or macOS. On Windows, run `wsl --install`, and install it inside WSL.")
        sys.exit(1)
    prepare_process()
    try:
        app()
    except UsageError as error:
        complain(str(error))
        sys.exit(2)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (CannotContinue, OSError) as error:
        complain(str(error))
        sys.exit(1)
