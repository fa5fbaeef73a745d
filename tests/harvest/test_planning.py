import asyncio
from collections import Counter

import pytest

from browsercrawl.harvest import coordinator as coordinating
from browsercrawl.harvest.definitions import create_snapshot, edit_snapshot, plan_snapshot
from browsercrawl.harvest.domains import add_domains, configure_domain, remove_domains
from browsercrawl.harvest.settings import combine, freeze, has_changed
from browsercrawl.ledger.database import changing
from browsercrawl.ledger.registry import history, jobs
from browsercrawl.ledger.selection import Window
from browsercrawl.model.errors import UsageError
from browsercrawl.scope.limits import Limits
from tests.loops import run


def plan(registry, name, size=None, slots=1):
    plan_snapshot(registry, name, slots=slots, size=size, cluster=None, store=None)
    return {row["domain"]: row["job"] for row in registry.history(name)}


def frozen(path, text, for_domain=False):
    path.write_text(text)
    return freeze(path, for_domain=for_domain)[0]


def test_jobs_are_even_and_hold_one_profile_each(registry, tmp_path):
    add_domains(registry, [f"d{number:02d}.org" for number in range(26)])
    configure_domain(registry, "d00.org", alias_of="d01.org")
    for name in "d02.org", "d03.org":
        configure_domain(registry, name, profile=frozen(tmp_path / "slow.yml", "politeness: {delay: 5}", True))
    create_snapshot(registry, "one")
    packed = plan(registry, "one", size=10)
    assert Counter(packed.values()) == {1: 8, 2: 8, 3: 7, 4: 2}
    assert ("d00.org" in packed, packed["d02.org"], packed["d03.org"]) == (False, 4, 4)
    assert [row.domains for row in jobs.every(registry.database, 1)] == [8, 8, 7, 2]
    assert [row["domain"] for row in registry.history("one", Window(1, 2), text="D1")] == ["d11.org", "d12.org"]
    add_domains(registry, ["late.org"])
    assert registry.count_history("one") == 25


@pytest.mark.parametrize(
    ("options", "more"),
    [({}, []), ({"include_failed": True}, ["failed"]), ({"include_unfinished": True}, ["aborted", "unfinished"])],
)
def test_a_later_stage_takes_what_a_limit_stopped(registry, options, more):
    limited = ["byte-limit", "object-limit", "page-limit", "time-limit"]
    outcomes = [*limited, "complete", "failed", "aborted", "unfinished", "robots", "redirected"]
    entries = [history.DomainEntry(f"{outcome}.org", outcome, bytes=5) for outcome in outcomes]
    entries += [history.DomainEntry("removed.org", "byte-limit"), history.DomainEntry("alias.org", "byte-limit")]
    add_domains(registry, [entry.domain for entry in entries])
    create_snapshot(registry, "one")
    plan(registry, "one")
    for _ in range(2):
        with changing(registry.database):
            history.record(registry.database, 1, 1, entries)
    assert registry.summary("one")["bytes"] == 50
    remove_domains(registry, ["removed.org"])
    configure_domain(registry, "alias.org", alias_of="complete.org")
    create_snapshot(registry, "two", based_on="one", **options)
    assert set(plan(registry, "two")) == {f"{outcome}.org" for outcome in limited + more}
    assert [row["snapshot"] for row in registry.domain_history("www.byte-limit.org")] == ["one", "two"]


def test_a_definition_that_cannot_work_is_refused_whole(registry):
    create_snapshot(registry, "one")
    create_snapshot(registry, "two", based_on="one", carry_on=True)
    for name in "ONE", "../x", "registry.sqlite", ".store", "", "a\n":
        with pytest.raises(UsageError):
            create_snapshot(registry, name)
    with pytest.raises(UsageError, match="need --based-on"):
        create_snapshot(registry, "three", carry_on=True)
    with pytest.raises(UsageError, match="itself"):
        edit_snapshot(registry, "one", based_on="two")
    with pytest.raises(UsageError, match="no domain to harvest"):
        plan(registry, "one")
    edit_snapshot(registry, "two", based_on=None)
    assert [(row["status"], row["continue"]) for row in registry.snapshots()] == [("inactive", False)] * 2


def test_a_copied_profile_needs_none_of_its_files(tmp_path):
    (script := tmp_path / "mine.js").write_text("document.title = 'x'")
    text = "browser:\n  scripts:\n  - mine.js\n  locale: no\nscope: {block: [{regex: '\\d+: ü'}]}"
    copy = frozen(tmp_path / "p.yml", text)
    assert not has_changed(copy)
    script.unlink()
    assert has_changed(copy)
    settings = combine(copy, None)
    assert (settings.scripts, settings.profile.browser.locale) == ((("mine.js", "document.title = 'x'"),), "no")
    assert "\\\\d+: ü" in repr(settings.profile.rules)


def test_a_proxy_password_stays_out_of_the_registry(tmp_path):
    copy = frozen(tmp_path / "p.yml", 'network: {proxy: "http://me:hunter2@127.0.0.1:3128"}')
    assert "hunter2" not in repr(copy)
    assert "hunter2" in combine(None, copy).profile.network.proxy
    (tmp_path / "p.yml").unlink()
    with pytest.raises(UsageError, match="keeps no passwords"):
        combine(copy, None)


def test_a_domain_overrides_only_what_it_states(tmp_path):
    snapshot = frozen(tmp_path / "s.yml", "politeness: {delay: 3, contact: a@a.org}\nlimits: {pages: 9, time: 1h}")
    domain = frozen(tmp_path / "d.yml", "politeness: {delay: 0.5s, contact: }\nlimits: {pages: 20, bytes: 5}", True)
    profile = combine(snapshot, domain).profile
    assert (profile.politeness.delay, profile.politeness.contact) == (0.5, "a@a.org")
    assert (profile.limits.crawl, profile.limits.per_seed) == (Limits(), Limits(pages=9, bytes=5, time=3600))


@pytest.mark.parametrize("text", ["seeds: [a.org]", "scope: {hosts: [a.org]}", "process: {max_pages: 3}"])
def test_keys_that_make_no_sense_for_a_snapshot_are_refused(tmp_path, text):
    with pytest.raises(UsageError):
        frozen(tmp_path / "p.yml", text)


def test_the_slots_of_a_silent_process_are_given_to_others(monkeypatch):
    async def story():
        coordinator = coordinating.Coordinator()
        await coordinator.enter(("lost", 0), "192.0.2.1", 1)
        await coordinator.enter(("lost", 1), "192.0.2.2", 1)
        later = coordinating.time.monotonic() + coordinating.SILENCE + 1
        monkeypatch.setattr(coordinating, "time", type("Clock", (), {"monotonic": lambda: later}))
        waiting = asyncio.create_task(coordinator.enter(("alive", 0), "192.0.2.1", 1))
        await asyncio.sleep(0.01)
        assert not waiting.done()
        await coordinator.take_reports()
        await asyncio.wait_for(waiting, 10)

    run(story())
