"""Finding a Chromium, and the switches that keep it quiet, quick and behind the proxy."""

import os
import shutil
import sys
from pathlib import Path

from ...model.errors import CannotContinue

SHELLS = ("chromium-headless-shell", "chrome-headless-shell", "headless_shell")
FULL_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
CACHED_SHELLS = ("chromium_headless_shell-*/*/chrome-headless-shell*", "chromium_headless_shell-*/*/headless_shell*")
CACHED_BROWSERS = ("chromium-*/*/chrome", "chromium-*/*/*.app/Contents/MacOS/*")

# Chromium reads only the last of each switch, so these lists repeat what matters of Playwright's own.
DISABLED_FEATURES = (
    "AimEnabled",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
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
# With no memory for a single tile, pages are laid out and observed as ever, but no pixel is drawn.
WITHOUT_PAINTING = ("--force-gpu-mem-available-mb=1", "--default-tile-width=1024", "--default-tile-height=1024")


def find_chromium(executable: str | None, *, windowed: bool = False) -> Path:
    """The named browser, else the first on PATH, else the newest in Playwright's cache. Headless shells come first."""
    if executable:
        if found := shutil.which(Path(executable).expanduser()):
            return Path(found)
        raise CannotContinue(f"There is no program at {executable}. Correct browser.executable, or leave it out.")
    for name in FULL_BROWSERS if windowed else SHELLS + FULL_BROWSERS:
        if found := shutil.which(name):
            return Path(found)
    for pattern in CACHED_BROWSERS if windowed else CACHED_SHELLS + CACHED_BROWSERS:
        if cached := [path for path in _playwright_cache().glob(pattern) if os.access(path, os.X_OK)]:
            return max(cached, key=lambda path: path.stat().st_mtime)
    package = "chromium" if windowed else "chromium-headless-shell"
    raise CannotContinue(
        f"No Chromium was found. Install one with `{sys.executable} -m playwright install --with-deps chromium`, "
        f"or on Debian with `sudo apt-get install {package}`."
    )


def crawling_switches(spki: str, *, paints: bool, isolates: bool) -> list[str]:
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
        "--js-flags=--max-old-space-size=512",
        *(() if paints else WITHOUT_PAINTING),
    ]


def is_sandbox_failure(message: str) -> bool:
    signs = "sandboxing failed", "no usable sandbox", "namespace", "suid sandbox", "zygote_host_impl", "credentials.cc"
    return any(sign in message.lower() for sign in signs)


def explain_launch_failure(executable: Path, message: str) -> CannotContinue:
    lines = [line.strip() for line in message.splitlines() if line.strip()]
    if is_sandbox_failure(message):
        return CannotContinue(
            "Chromium's sandbox cannot start, because this system does not let it create user namespaces. "
            "Allow them, or install Debian's chromium-sandbox package. To crawl without that protection, "
            "set `browser: {sandbox: false}` in the profile."
        )
    complaints = [line.partition("[err]")[2].strip() for line in lines if "[err]" in line]
    return CannotContinue(f"Chromium ({executable}) did not start: {(complaints or lines or ['no answer'])[0]}")


def _playwright_cache() -> Path:
    if chosen := os.environ.get("PLAYWRIGHT_BROWSERS_PATH"):
        return Path(chosen)
    if sys.platform == "darwin":
        return Path.home() / "Library/Caches/ms-playwright"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ms-playwright")
