"""The order of gestures, and what is passed over. No browser takes part."""

from browsercrawl.browser.driver.frames import Frame
from browsercrawl.browser.explore.agenda import Agenda
from browsercrawl.browser.explore.controls import Control
from browsercrawl.browser.explore.memory import PageYields
from browsercrawl.browser.explore.steps import Step
from browsercrawl.browser.sampling import Sampler, Signature
from browsercrawl.browser.settle.settler import Changes

FRAME = Frame(None, 1, "https://www.site.test/", is_top=True)


def control(label, shape="tab", **fields):
    return Control(FRAME, key=label, label=label, shape=shape, **{"discloses": True} | fields)


def tabs(count, **fields):
    return [control(f"tab {n}", element=n, **fields) for n in range(count)]


def walk(controls, respond, slice_of_time=1000, *, is_known_barren=False):
    """The labels of the controls in the order of their use, and the agenda. `respond` gives each step's fields."""
    agenda, used = Agenda(slice_of_time, lambda _: is_known_barren), []
    agenda.add(controls)
    while agenda.peek():
        item = agenda.take()
        used.append(item.control.label)
        fields = respond(item.control.label, used.count(item.control.label)) or {}
        changes = Changes(found={str(len(used))} if fields.pop("finds", False) else set(), **fields.pop("changes", {}))
        agenda.follow_up(item, Step(item.control, changes, **fields))
    return used, agenda


def test_what_a_control_reveals_is_tried_before_its_neighbours():
    used, _ = walk(tabs(2), lambda label, _: label == "tab 0" and {"revealed": [control("inner", "other")]})
    assert used == ["tab 0", "inner", "tab 1"]


def test_every_control_in_a_page_s_own_content_is_tried():
    assert len(walk(tabs(200), lambda *_: None)[0]) == 200


def test_a_barren_menu_is_sampled_from_all_over_and_each_kind_in_it_is_tried():
    used, agenda = walk([*tabs(200, in_furniture=True), control("last", "other", in_furniture=True)], lambda *_: None)
    assert used[7:] == [*(f"tab {n}" for n in (7, 9, 11, 15, 23, 39, 71, 135)), "last"]
    assert len(agenda.widgets.set_aside()) == 201 - len(used)


def test_a_kind_that_was_barren_on_other_pages_gets_one_try_and_spot_checks():
    tooltips = tabs(20, gesture="hover", has_title=True)
    assert walk(tooltips, lambda *_: None, is_known_barren=True)[0] == [f"tab {n}" for n in (0, 2, 4, 8, 16)]
    assert len(walk(tooltips, lambda *_: {"finds": True}, is_known_barren=True)[0]) == 20
    assert len(walk(tabs(20), lambda *_: None, is_known_barren=True)[0]) == 20


def test_a_find_brings_back_only_its_own_kind():
    menu = [*tabs(100, in_furniture=True), control("search", "other", in_furniture=True)]
    used, _ = walk(menu, lambda label, _: {"finds": label == "search"})
    assert (len(used), used[-1]) == (15, "search")


def test_a_spot_check_that_finds_something_brings_back_what_was_set_aside():
    used, _ = walk(tabs(30, in_furniture=True), lambda label, _: {"finds": label == "tab 15"})
    assert {f"tab {n}" for n in range(16)} <= set(used)


def test_a_control_that_keeps_bringing_more_gives_way_and_is_then_followed_to_its_end():
    pager = control("Next", "pager", discloses=False)
    used, agenda = walk(
        [pager, *tabs(1)], lambda label, uses: {"finds": label == "Next" and uses < 30, "seconds": 1}, slice_of_time=10
    )
    assert (used.index("tab 0"), used.count("Next"), agenda.bound) == (11, 30, None)


def test_a_list_is_paged_under_each_sort_order_only_while_that_stays_small():
    def pages_under_orders(length):
        shown = [1]

        def respond(label, _):
            shown[0] = shown[0] + 1 if label == "Next" else 1
            is_new = shown[0] <= length
            return {"finds": is_new, "rearranged": label != "Next", "changes": {"removed": is_new}}

        headers = [control(name, "header", discloses=False, gesture="hover") for name in ("Name", "Year")]
        used, agenda = walk([control("Next", "pager", discloses=False), *headers], respond)
        return used.count("Next"), agenda.bound is not None

    assert pages_under_orders(10) == (30, False)
    assert pages_under_orders(100) == (100, True)


def test_a_shared_control_is_spot_checked_and_a_find_overturns_the_evidence():
    sampler, menu, tried, overturned = Sampler(), Signature("menu", 3), [], []
    for number in range(40):
        page = PageYields(sampler)
        if page.is_worth_trying(menu):
            tried.append(number)
            page.note([f"link{number}"] if number > 10 else [], menu)
        overturned += [number] * (menu in page.remember())
    assert (tried, overturned) == ([0, 1, 2, 8, *range(16, 40)], [16])
