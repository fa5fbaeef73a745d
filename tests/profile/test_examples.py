"""The example profiles, the reference and the schema all agree with the reader."""

import json
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

from browsercrawl.profile import reference
from browsercrawl.profile.forms import sections_in
from browsercrawl.profile.keys import PROFILE
from browsercrawl.profile.load import load_profile, parse_profile

ROOT = Path(__file__).parents[2]
SCHEMA = json.loads(reference.json_schema())


@pytest.mark.parametrize("path", sorted(ROOT.glob("profiles/*.yml")), ids=lambda path: path.name)
def test_an_example_loads_and_fits_the_schema(path):
    profile = load_profile(path)
    assert profile.warnings == ()
    assert all(profile.scope_for(seed).judge_seed(seed.url).admits for seed in profile.seeds)
    jsonschema.validate(YAML(typ="safe").load(path), SCHEMA)


def test_the_schema_catches_a_wrong_key():
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"seeds": [{"url": "a.test", "scope": {"max_dept": 1}}]}, SCHEMA)


def test_the_generated_docs_are_current():
    fix = "run: python -m browsercrawl.profile.reference docs"
    assert (ROOT / "docs/profile.md").read_text(encoding="utf-8") == reference.markdown(), fix
    assert (ROOT / "docs/profile.schema.json").read_text(encoding="utf-8") == reference.json_schema(), fix


def test_the_documented_defaults_are_the_real_ones():
    def effect(keys):
        profile = parse_profile(json.dumps({"seeds": "a.test", **keys}), Path("p.yml"))
        scope = profile.scope_for(profile.seeds[0])
        settings = [scope.max_depth, scope.linked_documents, scope.media, scope.media_max_height, scope.sitemaps]
        sections = [profile.process, profile.limits, profile.politeness, profile.browser]
        return [*settings, scope.traps, scope.ignores_robots("a.test"), *sections]

    defaults = {
        path: {name: key.default for name, key in section.keys.items() if key.default}
        for path, section in sections_in(PROFILE)
        if path in ("scope", "process", "limits", "politeness", "browser")
    }
    assert effect(defaults) == effect({})
