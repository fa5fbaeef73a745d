"""Each profile in docs/scope.md gives the results in the table below it."""

import re
from pathlib import Path

import pytest

from browsercrawl.profile.load import parse_profile

PAGE = (Path(__file__).parents[2] / "docs/scope.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```yaml\n(.*?)```\n\n((?:\|[^\n]*\n)+)", PAGE, re.DOTALL)


def test_every_example_has_a_table():
    assert len(EXAMPLES) == PAGE.count("```yaml") > 0


@pytest.mark.parametrize(("text", "table"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_example(text, table):
    profile = parse_profile(text, Path("example.yml"))
    scope, process = profile.scope_for(profile.seeds[0]), profile.process
    header, _, *rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.splitlines())
    for url, second, third in rows:
        if header[-1] == "Processed":
            assert ("no" if process.refusal_by_url(url) or process.refusal_by_html(second) else "yes") == third
        else:
            decision = scope.judge_link(url, depth=1)
            assert (decision.verdict, decision.rule) == (second, third)
