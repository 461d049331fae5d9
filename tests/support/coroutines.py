import asyncio
from concurrent.futures import ThreadPoolExecutor


def run_coroutine(coroutine):
    """In a thread, since Playwright may have its own event loop running in this one."""
    with ThreadPoolExecutor(1) as executor:
        return executor.submit(asyncio.run, coroutine).result()
