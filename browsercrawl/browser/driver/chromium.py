"""Finding the Chromiums of a machine, and the switches that keep one quiet, quick and behind the proxy."""

import os
import re
import shutil
import sys
from pathlib import Path

from ...model.errors import CannotContinue

SHELLS = ("chromium-headless-shell", "chrome-headless-shell", "headless_shell")
FULL_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
CACHED_SHELLS = ("chromium_headless_shell-*/*/chrome-headless-shell*", "chromium_headless_shell-*/*/headless_shell*")
CACHED_BROWSERS = ("chromium-*/*/chrome", "chromium-*/*/*.app/Contents/MacOS/*")
INSTALL_COMMAND = f"{sys.executable} -m playwright install --with-deps chromium"

# Chromium reads only the last of each switch, so these lists repeat what matters of Playwright's own.
DISABLED_FEATURES = (
    "AimEnabled",
    "AutofillServerCommunication",  # a full browser would tell Google of every form that it sees
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PdfOopif",  # a full browser's PDF viewer would be a frame of the page, and its own files taken for the site's
    "PreconnectToSearch",
    "ThirdPartyStoragePartitioning",
    "RenderDocument",  # a new frame host for every page costs about a tenth more CPU
    "IsolateSandboxedIframes",
    "OriginKeyedProcessesByDefault",
    "LocalNetworkAccessChecks",  # the proxy's guard decides that, and knows the real address
    "Prerender2",
    "CompressionDictionaryTransport",  # such bodies could not be replayed
)
BLINK_SETTINGS = (
    "primaryHoverType=2",
    "availableHoverTypes=2",
    "primaryPointerType=4",
    "availablePointerTypes=4",
    "lazyLoadEnabled=false",
    "dnsPrefetchingEnabled=false",
    "hyperlinkAuditingEnabled=false",
)


def find_chromium(executable: str | None, *, windowed: bool = False) -> Path:
    return installed_chromiums(executable, windowed=windowed)[0]


def installed_chromiums(executable: str | None, *, windowed: bool = False) -> list[Path]:
    """The named browser, else those on PATH and then the newest in Playwright's cache. Headless shells come first."""
    if executable:
        if named := shutil.which(Path(executable).expanduser()):
            return [Path(named)]
        raise CannotContinue(f"There is no program at {executable}. Correct browser.executable, or leave it out.")
    names = FULL_BROWSERS if windowed else SHELLS + FULL_BROWSERS
    found = [Path(path) for path in map(shutil.which, names) if path and not _is_snap_stub(Path(path))]
    for pattern in CACHED_BROWSERS if windowed else CACHED_SHELLS + CACHED_BROWSERS:
        if cached := [path for path in _playwright_cache().glob(pattern) if os.access(path, os.X_OK)]:
            found.append(max(cached, key=lambda path: path.stat().st_mtime))
    if not found:
        raise CannotContinue(f"No Chromium was found. Install one, with the libraries it needs: `{INSTALL_COMMAND}`")
    by_program: dict[Path, Path] = {}
    for path in found:
        by_program.setdefault(path.resolve(), path)
    return list(by_program.values())


def crawling_switches(spki: str, *, isolates: bool) -> list[str]:
    return [
        f"--ignore-certificate-errors-spki-list={spki}",
        f"--disable-features={','.join(DISABLED_FEATURES)}",
        # In a process of its own its death would fail a page's requests unnoticed. Here it takes the browser with it.
        "--enable-features=NetworkServiceInProcess2",
        f"--blink-settings={','.join(BLINK_SETTINGS)}",
        # Nothing may go around the proxy: no name resolves, and nothing travels by UDP.
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--disable-quic",
        "--webrtc-ip-handling-policy=disable_non_proxied_udp",
        "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
        "--site-per-process" if isolates else "--disable-site-isolation-trials",
        "--block-new-web-contents",
        "--autoplay-policy=no-user-gesture-required",
        "--disable-gpu",
        "--disable-smooth-scrolling",
        # A page is gone before V8's last compiler, or its parallel collector, has earned its cost.
        "--js-flags=--max-old-space-size=512 --no-turbofan --single-threaded-gc",
    ]


def _is_snap_stub(program: Path) -> bool:
    """Ubuntu's chromium-browser is a script that starts a snap, and it is there whether or not the snap is."""
    try:
        with program.open("rb") as file:
            start = file.read(8192)
    except OSError:
        return False
    snap = re.search(rb"/snap/bin/[\w.-]+", start) if start.startswith(b"#!") else None
    return snap is not None and not os.access(snap[0], os.X_OK)


def _playwright_cache() -> Path:
    if chosen := os.environ.get("PLAYWRIGHT_BROWSERS_PATH"):
        return Path(chosen)
    if sys.platform == "darwin":
        return Path.home() / "Library/Caches/ms-playwright"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ms-playwright")
