"""What a person does and sees on a dashboard's page."""

import re

from playwright.sync_api import expect


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def expect_state(page, state, crawl):
    expect(page.locator("#status p")).to_contain_text(re.compile(rf"{state}\s+{crawl}\b"))


def pages_shown(page):
    return page.locator(".figures dd").first


def table(page):
    """The last one on the page, as a dict for each row."""
    rows = page.locator("table").last.evaluate(
        "table => [...table.rows].map(row => [...row.cells].map(c => c.innerText))"
    )
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
