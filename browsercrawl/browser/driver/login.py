"""Signing in by hand, in a window, to save the state for a crawl."""

import json
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import Browser, Playwright, sync_playwright
from playwright.sync_api import Error as PlaywrightError

from ...model.errors import CannotContinue, UsageError
from .choice import ChromiumChoice
from .confinement import confine


def save_login(url: str, path: Path, executable: str | None, wait: Callable[[], None]) -> None:
    """Show `url`, and once `wait` returns, save cookies and local storage where only this user can read them."""
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise UsageError(f"{path} cannot be written. Name a file in a folder that exists.")
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise CannotContinue("Signing in needs a screen. Run this command on a desktop, and copy the file here.")
    choice = ChromiumChoice(executable, windowed=True)
    with ExitStack() as stack, sync_playwright() as playwright:
        browser = _launch(playwright, choice, stack)
        context = browser.new_context(no_viewport=True)
        try:
            context.new_page().goto(url)
        except PlaywrightError as error:
            raise CannotContinue(f"{url} did not open: {error.message.splitlines()[0]}") from None
        wait()
        try:
            state = context.storage_state()
        except PlaywrightError:
            raise CannotContinue("The browser was closed too soon. Leave it open until the state is saved.") from None
        browser.close()
    # A temporary file has mode 600 from the start, whatever the file that it replaces had.
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
        json.dump(state, file, indent=2)
    Path(file.name).replace(path)


def _launch(playwright: Playwright, choice: ChromiumChoice, stack: ExitStack) -> Browser:
    while True:
        confinement = confine(choice.executable)
        stack.callback(confinement.remove)
        try:
            return playwright.chromium.launch(
                executable_path=confinement.program,
                env=confinement.environment,
                headless=False,
                chromium_sandbox=choice.sandbox and not confinement.runs_as_root,
            )
        except PlaywrightError as error:
            choice.failed(error.message)
