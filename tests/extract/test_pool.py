import asyncio
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from browsercrawl.extract.pool import ExtractionFailed, Extractor
from browsercrawl.extract.study import study_page
from tests import loops
from tests.extract.samples import HOME, served


def with_extractor(work, processes=1):
    async def run():
        async with Extractor(processes) as extractor:
            return await work(extractor)

    return loops.run(run())


def test_results_errors_and_reuse():
    async def work(extractor):
        first = await extractor.run(os.getpid)
        assert (await extractor.run(study_page, HOME, *served("<title>a</title>"), (), None)).title == "a"
        assert await extractor.run(bytes.upper, b"a" * 5_000_000) == b"A" * 5_000_000
        await extractor.run(os.write, 1, b"noise")
        with pytest.raises(ValueError, match="invalid literal"):
            await extractor.run(int, "x")
        os.kill(first, signal.SIGINT)
        assert set(await asyncio.gather(*(extractor.run(os.getpid) for _ in range(5)))) == {first}
        return first

    assert not psutil.pid_exists(with_extractor(work))


def test_hung_dead_and_cancelled_processes_are_replaced():
    async def work(extractor):
        pids = [await extractor.run(os.getpid)]
        with pytest.raises(ExtractionFailed, match="took more than"):
            await extractor.run(time.sleep, 99, deadline=0.1)
        pids.append(await extractor.run(os.getpid))
        with pytest.raises(ExtractionFailed, match="died"):
            await extractor.run(os._exit, 1)
        pids.append(await extractor.run(os.getpid))
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(extractor.run(time.sleep, 99), 0.1)
        return [*pids, await extractor.run(os.getpid)]

    pids = with_extractor(work)
    assert len(set(pids)) == 4
    assert not any(map(psutil.pid_exists, pids))


HOST = """
import asyncio, os, time
from browsercrawl.extract.pool import Extractor
async def main():
    async with Extractor() as extractor:
        pid = await extractor.run(os.getpid)
        job = asyncio.create_task(extractor.run(time.sleep, 99))
        await asyncio.sleep(0.1)
        print(pid, flush=True)
        await job
asyncio.run(main())
"""


def test_a_busy_child_dies_with_its_parent():
    with subprocess.Popen([sys.executable, "-c", HOST], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as host:
        assert psutil.pid_exists(int(host.stdout.readline()))
        host.kill()
        assert host.communicate(timeout=60) == (b"", b"")  # the child holds standard error open for as long as it lives
