"""Signing in by hand, in a window, to save the state for a crawl."""

import json
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Error as PlaywrightError
from playwright.sync_api import sync_playwright

from ...model.errors import CannotContinue, UsageError
from .chromium import can_sandbox, explain_launch_failure, find_chromium


def save_login(url: str, path: Path, executable: str | None, wait: Callable[[], None]) -> None:
    """Show `url`, and once `wait` returns, save cookies and local storage where only this user can read them."""
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise UsageError(f"{path} cannot be written. Name a file in a folder that exists.")
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise CannotContinue("Signing in needs a screen. Run this command on a desktop, and copy the file here.")
    chromium = find_chromium(executable, windowed=True)
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(
                executable_path=chromium, headless=False, chromium_sandbox=can_sandbox()
            )
        except PlaywrightError as error:
            raise explain_launch_failure(chromium, error.message) from None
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
