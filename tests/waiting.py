"""Waiting for something to happen, and making a page wait, so that no test depends on how fast the machine is."""

import asyncio
import time
from contextlib import suppress

import psutil

PATIENCE = 120  # seconds. Only a test that fails waits this long


def wait_for(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


async def hold_until(condition, seconds=PATIENCE):
    """For a server's handler. It gives up quietly, and leaves it to the test to say what did not happen."""
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        await asyncio.sleep(0.01)


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += [process] if process.is_running() and process.status() != psutil.STATUS_ZOMBIE else []
    return found
