import tracemalloc

import pytest

from browsercrawl.model.errors import UsageError
from browsercrawl.profile.load import parse_profile
from browsercrawl.profile.rows import read_rows

CLEAN = 'url,type,tags\nhttps://a.test/café,standard+,"x, été"\n"https://b.test/1,2",,\n'
PLAIN = "https://a.test/café\nhttps://b.test/1,2\nc.test\n"


@pytest.fixture
def load(tmp_path):
    def load(content, name="seeds.csv", more=""):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return parse_profile(f"seeds_file: {name}\n{more}", tmp_path / "p.yml")

    return load


def test_the_clean_files(load):
    assert [(seed.url, seed.type, seed.tags) for seed in load(CLEAN).seeds] == [
        ("https://a.test/caf%C3%A9", "standard+", ("x", "été")),
        ("https://b.test/1,2", "standard", ()),
    ]
    assert [seed.fallbacks for seed in load(PLAIN, "seeds.txt").seeds] == [(), (), ("http://c.test/",)]


def test_the_http_form_of_a_seed_is_normalised(load):
    seeds = load("a.test:80/x:80/\nb.test:8080\n", "seeds.txt").seeds
    assert [seed.fallbacks for seed in seeds] == [("http://a.test/x:80/",), ("http://b.test:8080/",)]


def test_a_seed_keeps_its_fragment(load):
    seeds = load("a.test/map#?layer=1&z=2\nhttps://b.test/#\n", "seeds.txt").seeds
    assert [(seed.url, *seed.fallbacks) for seed in seeds] == [
        ("https://a.test/map#?layer=1&z=2", "http://a.test/map#?layer=1&z=2"),
        ("https://b.test/",),
    ]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN + "url,type,tags\n",
        "URL\tType\tTags\nhttps://a.test/café\tStandard Plus\tx, été\nhttps://b.test/1,2\n".encode("utf-16"),
        "sep=;\nSeeds;;\n;;\nSeed URL;Seed Type;TAGS\n\nhttps://a.test/café;STANDARD+;x|été\n;;\nhttps://b.test/1,2;;\n",
        ' tags , notes, url , type\n "x; été" , "two\nlines", https://a.test/café\u00a0, standard+\n'
        ',,"https://b.test/1,2" \n',
        '#,Website,URL,type,tags,,\n1,A,https://a.test/café,standard+,"x,été",,\n# gone\n2,B,"https://b.test/1,2",,,,',
        CLEAN.replace("tags", "tags,notes").encode().replace(b'",,', b'",,,caf\xe9'),
    ],
)
def test_a_table_however_it_is_saved(load, saved):
    assert load(saved).seeds == load(CLEAN).seeds


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("seeds.txt", "# Mine\n\n  https://a.test/café  # the café\n<https://b.test/1,2>\nc.test"),
        ("seeds.txt", "Spring 2024\n" + PLAIN),
        ("seeds.csv", "URL\n" + PLAIN),
        ("seeds.csv", 'https://a.test/café\n"https://b.test/1,2"\nc.test\n'),
        ("seeds.csv", "My seeds;;\nhttps://a.test/café;;\nhttps://b.test/1,2;;\nc.test;;\n"),
    ],
)
def test_a_list_however_it_is_saved(load, name, saved):
    assert load(saved, name).seeds == load(PLAIN, "clean.txt").seeds


def test_a_title_is_never_dropped_in_silence(load):
    assert "`intranet` is taken for a title" in load("intranet\na.test").warnings[0]


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("url,type\na.test,standart\nnonsense,\n", r"(?s)csv:2: type: .*`standard`.*csv:3: url: `nonsense`"),
        ("htp://a.test\nb.test\n", r"csv:1: url: `htp://a.test`"),
        ("www.a,test\nb.test\n", r"csv:1: .*(`www.a|`test`)"),
        ("url,type\n,standard\n", r"csv:2: url: this row has no URL"),
        ("url,tpye\na.test,one-page\n", r"csv:1: .*Did you mean `type`"),
        ("url,URL\na.test,b.test\n", r"csv:1: two columns"),
        ("https://a.test/,News\n", r"csv:1: `News` .*header row"),
        ("url,type\nhttps://a.test/1,standard,2\n", r"csv:2: `2` .*quote"),
        ('url,notes\na.test,"open\nb.test,\n', r"csv:2: a quote"),
        ("url\nhttps://a.test/café\n".encode("cp1252"), r"csv:2: url: .*not UTF-8"),
        (b"PK\x03\x04\x14\x00\x00\x00", r"not plain text.*CSV"),
        pytest.param("a" * 200_000, r"csv:1: this line is over", id="long"),
        pytest.param("a.test\n" + "nonsense\n" * 500, r"Stopped after 50 problems", id="many"),
        ("url\n", r"no seeds"),
    ],
)
def test_refusals(load, saved, message):
    with pytest.raises(UsageError, match=message):
        load(saved)


def test_a_repeated_seed_is_crawled_once(load):
    profile = load("url,tags\nHTTPS://A.test,y", more="seeds: {url: 'https://a.test/', tags: x, limits: {pages: 1}}")
    (seed,) = profile.seeds
    assert (seed.tags, seed.limits.pages) == (("x", "y"), 1)
    assert "seeds.csv:2: url: https://a.test/ is also a seed at p.yml:2" in profile.warnings[0]
    with pytest.raises(UsageError, match=r"csv:3: .*seeds\.csv:2, and their `type` differs"):
        load("url,type\na.test,one-page\na.test,standard")


def test_a_long_list_takes_little_more_memory_than_its_urls(load):
    text = "".join(f"site{n}.example\n" for n in range(20_000)).encode()
    tracemalloc.start()
    seeds = load(text).seeds
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert seeds[-1].url == "https://site19999.example/"
    assert held < 20_000 * 120


@pytest.mark.parametrize("saved", ["1,a.test\n2,b.test\n", "Owner;Domain name\nA;a.test\nB;b.test", "a.test\nb.test"])
def test_rows_of_other_lists(tmp_path, saved):
    (tmp_path / "domains.txt").write_text(saved)
    rows = read_rows(tmp_path / "domains.txt", {"domain": ("domain", "domainname")})
    assert [row.cells["domain"] for row in rows] == ["a.test", "b.test"]


def test_a_hashtag_in_a_table_is_kept_or_reported(load):
    profile = load('dc.title,url,description\n#MeToo,a.test,\n# a remark, no more\n"#Vote",b.test,"Tags:\n#vote"\n')
    assert [dict(seed.about) for seed in profile.seeds] == [{"title": ("#Vote",), "description": ("Tags:\n#vote",)}]
    (warning,) = profile.warnings
    assert "seeds.csv:2: `#MeToo,a.test,` is taken for a comment" in warning
    assert load("url,tags\n#a.test,b.test\nc.test,\n").warnings == ()
