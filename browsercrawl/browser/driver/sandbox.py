"""Why a system denies Chromium its sandbox, and that system's own remedy."""

import platform
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

PROC = Path("/proc")
_SIGNS = ("sandboxing failed", "no usable sandbox", "namespace", "suid sandbox", "zygote_host_impl", "credentials.cc")
# The kernel's settings that deny user namespaces when they are 0, each with a value that allows them.
_SWITCHES = {"kernel.unprivileged_userns_clone": 1, "user.max_user_namespaces": 10_000}


def is_sandbox_failure(message: str) -> bool:
    return any(sign in message.lower() for sign in _SIGNS)


def sandbox_remedy(executable: Path) -> str:
    obstacles = list(_obstacles(executable)) or ["Ask the system's administrator to allow them."]
    return "\n".join(
        [
            "Chromium's sandbox cannot start, because this system does not let it create user namespaces.",
            *obstacles,
            "To crawl without that protection, set `browser: {sandbox: false}` in the profile.",
        ]
    )


def _obstacles(executable: Path) -> Iterator[str]:
    """Each with its remedy."""
    for name, allowing in _SWITCHES.items():
        if _setting(name) == "0":
            helper = " Or install a helper that does without them: `sudo apt-get install chromium-sandbox`."
            yield (
                f"They are turned off. Turn them on with `sudo sysctl {name}={allowing}`, "
                f"and put that setting in a file in /etc/sysctl.d to keep it.{helper if _is_debian() else ''}"
            )
    if _setting("kernel.apparmor_restrict_unprivileged_userns") == "1":
        yield (
            "AppArmor allows them only to programs that it knows. Install Google Chrome's .deb package, "
            f"which it knows, or allow them to this Chromium:\n{_apparmor_commands(executable)}"
        )
    if re.search(r"^Seccomp:\s*2", _read("self/status"), re.MULTILINE):
        yield (
            "A seccomp filter is in force. Start a container with a profile that allows them, such as the one in "
            "Playwright's guide to Docker: `--security-opt seccomp=seccomp_profile.json`. "
            "In a systemd service, remove `RestrictNamespaces`."
        )


def _apparmor_commands(executable: Path) -> str:
    """The profile that Chromium's own documentation gives for Ubuntu 23.10 and later."""
    path = re.sub(r'([\\"*?\[\]{}^@])', r"\\\1", str(executable.resolve()))
    profile = f'abi <abi/4.0>, profile browsercrawl-chromium "{path}" flags=(unconfined) {{ userns, }}'
    file = "/etc/apparmor.d/browsercrawl-chromium"
    return f"  printf '%s\\n' {shlex.quote(profile)} | sudo tee {file}\n  sudo apparmor_parser --replace {file}"


def _is_debian() -> bool:
    with suppress(OSError):
        return platform.freedesktop_os_release().get("ID") == "debian"
    return False


def _setting(name: str) -> str:
    return _read(f"sys/{name.replace('.', '/')}").strip()


def _read(name: str) -> str:
    with suppress(OSError):
        return (PROC / name).read_text()
    return ""
