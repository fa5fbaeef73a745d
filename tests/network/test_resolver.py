import asyncio
import threading

import pytest

from browsercrawl.network.failures import Cause, FetchFailure
from browsercrawl.network.resolver import Resolver
from tests.network.support import run


def test_one_lookup_serves_all_and_a_failure_is_not_kept(names):
    asked = []

    async def scenario():
        resolver = Resolver({"Fixed.test": "[::1]"}, timeout=10)
        with pytest.raises(FetchFailure) as caught:
            await resolver.addresses("a.test")
        assert caught.value.cause is Cause.DNS
        names["a.test"] = lambda: asked.append(1) or ["127.0.0.5"]
        found = await asyncio.gather(*(resolver.addresses("a.test") for _ in range(5)))
        assert {*found, await resolver.addresses("a.test")} == {("127.0.0.5",)}
        assert await resolver.addresses("fixed.test") == ("::1",)

    run(scenario())
    assert asked == [1]


def test_hanging_lookups_hold_up_neither_other_names_nor_the_executor(names):
    released = threading.Event()
    slow = [f"{number}.slow.test" for number in range(60)]
    names |= dict.fromkeys(slow, lambda: released.wait() and []) | {"quick.test": ["127.0.0.1"]}

    async def scenario():
        resolver = Resolver({}, timeout=5)
        hanging = asyncio.gather(*map(resolver.addresses, slow), return_exceptions=True)
        await asyncio.sleep(0)
        assert await asyncio.to_thread(lambda: 7) == 7
        assert await resolver.addresses("quick.test") == ("127.0.0.1",)
        assert {error.cause for error in await hanging} == {Cause.DNS}

    try:
        run(scenario())
    finally:
        released.set()
