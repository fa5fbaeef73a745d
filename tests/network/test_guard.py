from ipaddress import IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from browsercrawl.network import resolver
from browsercrawl.network.client import Client
from browsercrawl.network.failures import Cause, FetchFailure
from browsercrawl.network.guard import Guard, Reach, reach_of
from browsercrawl.network.route import split_url
from fixtures.misbehaviour import PAGE, RawServer, with_lines
from tests.network.support import fetch, fetch_with, run

KINDS = {
    Reach.PUBLIC: "93.184.216.34 172.32.0.1 100.128.0.1 2606:2800::1 64:ff9b::5db8:d822",
    Reach.LOOPBACK: "127.0.0.1 127.9.9.9 0.0.0.0 :: ::1 ::ffff:127.0.0.1 ::127.0.0.1 2002:7f00:1::",
    Reach.LINK_LOCAL: "169.254.1.1 fe80::1 fe80::1%eth0 ::ffff:169.254.1.1",
    Reach.PRIVATE: "10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 0.1.2.3 192.0.0.192 198.18.0.1 224.0.0.1 "
    "255.255.255.255 fd00::1 fec0::1 ff02::1 64:ff9b:1::1 2001::1",
}


@pytest.mark.parametrize(("reach", "addresses"), KINDS.items())
def test_kinds(reach, addresses):
    assert {address: reach_of(address) for address in addresses.split()} == dict.fromkeys(addresses.split(), reach)


@given(st.ip_addresses(v=4))
def test_wrapping_in_ipv6_changes_nothing(address):
    forms = [f"::ffff:{address}", f"64:ff9b::{address}", str(IPv6Address(0x2002 << 112 | int(address) << 80))]
    assert {reach_of(form) for form in forms} == {reach_of(str(address))}


def test_a_seed_reaches_the_public_its_own_kind_and_listed_ranges():
    for seed in Reach:
        reached = {kind for kind, addresses in KINDS.items() if Guard().permits(addresses.split()[0], seed)}
        assert reached == {seed, Reach.PUBLIC}
    guard = Guard(["10.1.0.0/16"])
    assert guard.permits("10.1.2.3", Reach.PUBLIC) and guard.permits("::ffff:10.1.2.3", Reach.PUBLIC)
    assert not guard.permits("10.2.0.1", Reach.PUBLIC)


@pytest.mark.parametrize("url", ["file:///x", "ftp://a/", "http://a@b/", "http://a\\b/", "http://%61/", "http://a:0/"])
def test_only_plain_http_urls_are_requested(url):
    with pytest.raises(FetchFailure):
        split_url(url)


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "[::ffff:7f00:1]", "0.0.0.0", "localhost", "a.localhost.", "inside.test"]
)
def test_a_public_seed_never_connects_to_loopback(host, names):
    names["inside.test"] = ["127.0.0.1"]
    with RawServer({}) as raw:
        assert fetch(raw, f"http://{host}:{raw.port}/", Reach.PUBLIC).cause is Cause.FORBIDDEN_ADDRESS
    assert not raw.connections


def test_allow_private_opens_a_range():
    with RawServer({"/": with_lines()}) as raw:
        assert fetch(raw, raw.url(), Reach.PUBLIC, allow_private=["127.0.0.0/8"]).body == PAGE


def test_only_the_checked_address_is_used_when_a_name_changes(names, monkeypatch):
    """127.0.0.2 plays the public host, where nothing listens. The server on 127.0.0.1 must stay untouched."""
    monkeypatch.setattr(resolver, "CACHE_SECONDS", 0)
    answers = iter([["127.0.0.2"], ["127.0.0.1", "127.0.0.2"], ["127.0.0.1"], ["127.0.0.1"]])
    names["changing.test"] = lambda: next(answers)

    async def scenario():
        async with Client(allow_private=["127.0.0.2/32"]) as client:
            url = f"http://changing.test:{raw.port}/"
            causes = [(await fetch_with(client, url, Reach.PUBLIC)).cause for _ in range(3)]
            assert causes == [Cause.REFUSED, Cause.REFUSED, Cause.FORBIDDEN_ADDRESS]
            with pytest.raises(FetchFailure, match="may not reach"):
                await client.connect("changing.test", raw.port, Reach.PUBLIC, tls=False)

    with RawServer({}) as raw:
        run(scenario())
    assert not raw.connections


def test_a_public_seed_inherits_no_connection_from_a_loopback_seed(names):
    names["both.test"] = ["127.0.0.1", "127.0.0.2"]

    async def scenario():
        async with Client(allow_private=["127.0.0.2/32"]) as client:
            url = f"http://both.test:{raw.port}/"
            assert (await fetch_with(client, url, Reach.LOOPBACK)).body == PAGE
            assert (await fetch_with(client, url, Reach.PUBLIC)).cause is Cause.REFUSED

    with RawServer({"/": with_lines()}, keep_alive=True) as raw:
        run(scenario())
