"""Keeps Chromium from what the crawler has: root's rights, and the secrets in its environment."""

import errno
import hashlib
import logging
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ...model.errors import CannotContinue
from ...scratch import Scratch

log = logging.getLogger(__name__)

NOBODY = 65534
COPIES = Path("/var/cache/browsercrawl")
_LAUNCHER = Path(__file__).with_name("unprivileged.sh")
# What a browser needs to find its libraries, fonts, language, time zone and screen.
_PASSED_ON = (
    *("PATH", "HOME", "TMPDIR", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH"),
    *("FONTCONFIG_FILE", "FONTCONFIG_PATH", "CHROME_DEVEL_SANDBOX", "XDG_DATA_DIRS", "XDG_RUNTIME_DIR"),
    *("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY"),
)


def is_root() -> bool:
    return os.geteuid() == 0


@dataclass(frozen=True)
class Confinement:
    """How to start one Chromium. Call `remove` once it has ended."""

    program: Path
    environment: dict[str, str | float | bool]
    home: Scratch | None = None  # the unprivileged user's

    @property
    def runs_as_root(self) -> bool:
        return is_root() and self.home is None

    def remove(self) -> None:
        if self.home:
            self.home.remove()


def confine(chromium: Path) -> Confinement:
    environment: dict[str, str | float | bool] = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    if not (is_root() and _can_change_user()):
        return Confinement(chromium, environment)
    program = _within_reach(chromium)
    scratch = Scratch(_public_temporary_folder())
    home = scratch.path
    if screen_key := os.environ.get("XAUTHORITY", ""):
        environment["XAUTHORITY"] = _lend(Path(screen_key), home)
    os.chown(home, NOBODY, NOBODY)
    environment.pop("XDG_RUNTIME_DIR", None)
    launching = {"LAUNCH_PYTHON": sys.executable, "LAUNCH_PROGRAM": str(program), "LAUNCH_USER": str(NOBODY)}
    return Confinement(_LAUNCHER, environment | launching | {"HOME": str(home), "TMPDIR": str(home)}, scratch)


@cache
def _can_change_user() -> bool:
    """False in a user namespace with a single user, whom it calls root. Wherever else root cannot, that is an error."""
    try:
        with tempfile.TemporaryFile(dir=_public_temporary_folder()) as trial:
            os.fchown(trial.fileno(), NOBODY, NOBODY)
        subprocess.run(":", shell=True, user=NOBODY, group=NOBODY, extra_groups=[], check=False)
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise CannotContinue(
                f"Chromium never runs as root, and root cannot hand it to another user here: {error.strerror}. "
                "Run browsercrawl as another user, or give its container the capabilities CHOWN, SETUID and SETGID."
            ) from None
        log.warning("This user namespace has no other user, so Chromium runs as its root and without the sandbox.")
        return False
    return True


def _public_temporary_folder() -> Path:
    usual = Path(tempfile.gettempdir())
    return usual if _is_public(usual) else Path("/tmp")


def _lend(file: Path, home: Path) -> str:
    copy = home / file.name
    if file.is_file():
        shutil.copyfile(file, copy)
    return str(copy)


def _is_public(path: Path) -> bool:
    """Whether any user may enter or run it."""
    path = path.resolve()
    return all(each.stat().st_mode & 0o001 for each in (path, *path.parents))


def _within_reach(chromium: Path) -> Path:
    """The program, or a copy that the unprivileged user can run: Playwright installs it below root's home."""
    if _is_public(chromium) and _is_public(chromium.parent):
        return chromium
    chromium = chromium.resolve()
    version = chromium.stat()
    name = hashlib.sha256(f"{chromium} {version.st_size} {version.st_mtime_ns}".encode()).hexdigest()[:16]
    folder = COPIES / f"chromium-{name}"
    if not folder.exists():
        try:
            _copy(chromium, folder)
        except OSError as error:
            raise CannotContinue(
                f"Chromium does not run as root, and only root can read {chromium}. It could not be copied to "
                f"{COPIES}: {error.strerror or error}. Install it where other users can run it."
            ) from None
    return folder / chromium.name


def _copy(chromium: Path, folder: Path) -> None:
    COPIES.mkdir(parents=True, exist_ok=True)
    COPIES.chmod(0o755)
    with tempfile.TemporaryDirectory(dir=COPIES) as staging:
        copy = Path(staging, "copy")
        if any(chromium.parent.glob("*.pak")):
            shutil.copytree(chromium.parent, copy)
        else:  # a script that starts the browser; the rest of its folder is not Chromium's
            copy.mkdir()
            shutil.copy(chromium, copy)
        for path in copy, *copy.rglob("*"):
            path.chmod(0o755)
        try:
            copy.rename(folder)
        except OSError:
            if not folder.exists():  # else another worker was quicker
                raise
