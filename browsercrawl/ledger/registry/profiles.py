"""The registry's copies of profiles."""

import hashlib
import json
from typing import NamedTuple

from ..database import Ledger


class Frozen(NamedTuple):
    path: str
    text: str
    scripts: tuple[tuple[str, str], ...]  # names and texts
    secret_proxy: bool


def keep(registry: Ledger, profile: Frozen) -> int:
    """Equal profiles share an id, which lets their domains share a job."""
    digest = hashlib.sha256(json.dumps(profile).encode()).hexdigest()
    registry.execute(
        "insert or ignore into profiles (digest, path, text, scripts, secret_proxy) values (?, ?, ?, ?, ?)",
        (digest, profile.path, profile.text, json.dumps(profile.scripts), profile.secret_proxy),
    )
    return int(registry.execute("select id from profiles where digest = ?", (digest,)).fetchone()[0])


def get(registry: Ledger, profile_id: int) -> Frozen:
    sql = "select path, text, scripts, secret_proxy from profiles where id = ?"
    path, text, scripts, secret_proxy = registry.execute(sql, (profile_id,)).fetchone()
    return Frozen(path, text, tuple(map(tuple, json.loads(scripts))), bool(secret_proxy))
