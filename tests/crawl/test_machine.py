"""Default tabs follow the limits of a container, in both versions of control groups."""

import pytest

from browsercrawl.crawl.worker import machine

LAYOUTS = {
    "0::/pods/one\n": {
        "pods/cpu.max": "50000 100000",
        "pods/memory.max": "600000000",
        "pods/one/cpu.max": "max 100000",
        "pods/one/memory.max": "max",
    },
    "3:cpu,cpuacct:/one\n2:memory:/one\n": {
        "cpu,cpuacct/cpu.cfs_quota_us": "-1",
        "cpu,cpuacct/one/cpu.cfs_quota_us": "50000",
        "cpu,cpuacct/one/cpu.cfs_period_us": "100000",
        "memory/one/memory.limit_in_bytes": "600000000",
    },
}


@pytest.mark.parametrize("memberships", LAYOUTS)
def test_a_control_group_limits_cores_and_memory(memberships, tmp_path, monkeypatch):
    for name, text in (LAYOUTS[memberships] | {"cgroup": memberships}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "MEMBERSHIPS", tmp_path / "cgroup")
    monkeypatch.setattr(machine, "GROUPS", tmp_path)
    assert (machine.cores(), machine.available_memory(), machine.affordable_tabs()) == (1, 600_000_000, 1)
