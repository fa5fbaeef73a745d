import json

import pytest

from browsercrawl.model.errors import UsageError
from browsercrawl.profile.auth import Credentials
from browsercrawl.profile.load import parse_profile
from browsercrawl.profile.logins import check_saved_logins, secrets_of

PAST, FUTURE = 1_500_000_000, 200_000_000_000


def check(tmp_path, *cookies):
    entries = [{"name": "a", "value": "b", "domain": domain, "expires": expires} for domain, expires in cookies]
    (tmp_path / "in.json").write_text(json.dumps(entries))
    check_saved_logins(parse_profile("seeds: [{url: www.example.org, auth: {state: in.json}}]", tmp_path / "p.yml"))


def test_a_login_that_cannot_work_is_refused(tmp_path):
    check(tmp_path, (".example.org", PAST), ("id.example.org", FUTURE))
    with pytest.raises(UsageError, match="expired on 2017-07-14"):
        check(tmp_path, (".example.org", PAST), ("example.net", FUTURE))
    with pytest.raises(UsageError, match=r"is for example\.net, and not for the seed"):
        check(tmp_path, ("example.net", FUTURE))


def test_secrets_are_found_inside_stored_json():
    stored = json.dumps({"user": {"name": "Ada Lovelace", "key": "9f3c1a7be204"}, "theme": "dark"})
    origins = [{"origin": "https://example.org", "localStorage": [{"name": "state", "value": stored}]}]
    assert secrets_of(Credentials(origins=origins)) == {"9f3c1a7be204"}
