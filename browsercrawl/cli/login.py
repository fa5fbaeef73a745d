"""The `login` command."""

from pathlib import Path
from typing import Annotated

import typer


def login(
    url: Annotated[str, typer.Argument(help="The site's sign-in page.", show_default=False)],
    to: Annotated[Path, typer.Option("--to", "--output", help="Where to save the state.")] = Path("signed-in.json"),
    executable: Annotated[str | None, typer.Option(help="The Chromium or Chrome to open.")] = None,
) -> None:
    """Sign in by hand and save the browser's state, for a seed's `auth`."""
    from ..browser.driver.login import save_login
    from ..model.urls import typed_url

    address = typed_url(url)

    def wait() -> None:
        typer.prompt("Sign in in the window, leave it open, and press Enter here", "", show_default=False, err=True)

    save_login(address, to, executable, wait)
    typer.echo(f"Saved {to}. Keep it as secret as the password. Give the seed `auth: {{state: {to}}}`.", err=True)
