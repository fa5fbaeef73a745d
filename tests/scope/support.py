import json
from pathlib import Path

from browsercrawl.profile.load import parse_profile

SITE = "https://www.example.org"


def scope_of(path="/news/", type="standard", own=None, process=None, **rules):
    seed = {"url": SITE + path if path.startswith("/") else path, "type": type, "scope": own}
    profile = parse_profile(json.dumps({"seeds": [seed], "scope": rules, "process": process}), Path("test.yml"))
    return profile.scope_for(profile.seeds[0])


def judge(scope, link, depth=1, **how):
    return scope.judge_link(SITE + link if link.startswith("/") else link, depth=depth, **how)
