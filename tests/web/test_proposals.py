from browsercrawl.web.proposals import for_url


def test_ignoring_robots_is_offered_only_where_no_seed_is_signed_in(tmp_path, monkeypatch):
    monkeypatch.setenv("PASSWORD", "secret")
    profile = tmp_path / "site.yml"
    profile.write_text(
        "seeds: [https://example.net/, {url: 'https://www.example.org/', auth: {user: ann, password_env: PASSWORD}}]"
    )
    assert for_url(profile, "https://example.net/admin/", "robots", "").value == "example.net"
    assert for_url(profile, "https://cms.example.org/admin/", "robots", "") is None

    profile.write_text("seeds: [")
    assert for_url(profile, "https://example.net/admin/", "robots", "") is None
    assert for_url(profile, "https://example.net/news", "captured", "").verb == "Block"


def test_block_beside_a_folder_that_was_not_opened_covers_the_folder():
    assert for_url(None, "https://example.net/staff/", "queued", "")[1:] == ("block.contains", "//example.net/staff/")
    assert for_url(None, "https://example.net/a.pdf", "over-limit", "").value == r"^https://example\.net/a\.pdf$"
    assert for_url(None, "https://example.net/staff/", "captured", "").value == r"^https://example\.net/staff/$"
