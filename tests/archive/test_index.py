import random

import pytest

from browsercrawl.archive import index


def test_sorted_across_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "SORT_RUN_BYTES", 500)
    chance = random.Random(1)
    lines = [f"org,example)/{chance.random()} 2024 {{}}" for _ in range(500)]
    index.write_index(tmp_path / "a.cdxj", iter(lines))
    assert (tmp_path / "a.cdxj").read_text().splitlines() == sorted(lines)


def test_failure_keeps_the_old_index(tmp_path):
    def failing():
        yield "new"
        raise OSError

    index.write_index(tmp_path / "a.cdxj", ["old"])
    with pytest.raises(OSError):
        index.write_index(tmp_path / "a.cdxj", failing())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old\n"]
