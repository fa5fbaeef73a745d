"""pytest-playwright leaves an event loop running in the main thread, so async tests get a thread of their own."""

import asyncio
from concurrent.futures import ThreadPoolExecutor


def in_thread(function, *arguments, **options):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(function, *arguments, **options).result()


def run(coroutine):
    return in_thread(asyncio.run, coroutine)
