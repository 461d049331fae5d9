"""The server process: its middleware, its startup and its periodic cleanup."""

import asyncio
import gc
import logging
import os
import signal
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from typing import Any

import streamlit as st
from starlette.middleware import Middleware

from dashboard.compression import AssetCompressionMiddleware
from dashboard.middleware import PageRedirectMiddleware, RequestValidationMiddleware
from dashboard.pages import PAGES, load_page
from dashboard.runtime.network import LOOPBACK_ADDRESS, is_wildcard_address
from dashboard.runtime.uploads import MIDDLEWARE, release_expired_uploads
lazy from dashboard.app import render_app

CLEANUP_INTERVAL_SECONDS = 5
OPEN_FILE_LIMIT = 10_240  # macOS starts with 256, and each visitor opens several connections

logger = logging.getLogger(__name__)
_preload_lock = threading.Lock()


def get_app_options() -> dict[str, Any]:
    """The keyword arguments of `st.App`."""
    middleware = [
        Middleware(RequestValidationMiddleware),
        Middleware(PageRedirectMiddleware),
        Middleware(AssetCompressionMiddleware),
        *MIDDLEWARE,
    ]
    return {"script_path": run_script, "middleware": middleware, "lifespan": _manage_lifespan}


def run_script() -> None:
    _wait_for_preload()
    render_app()


@asynccontextmanager
async def _manage_lifespan(_: object) -> AsyncIterator[None]:
    _raise_open_file_limit()
    _install_exit_handlers()
    threading.Thread(target=_preload_modules, daemon=True).start()
    if not st.get_option("server.headless"):  # Streamlit opens no browser for an `st.App`
        threading.Thread(target=webbrowser.open, args=(_get_local_url(),), daemon=True).start()
    cleanup_task = asyncio.create_task(_run_periodic_cleanup())
    yield
    cleanup_task.cancel()


def _get_local_url() -> str:
    address, port = st.get_option("server.address"), st.get_option("server.port")
    host = LOOPBACK_ADDRESS if is_wildcard_address(address) else address
    authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    return f"http://{authority}/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")


def _raise_open_file_limit() -> None:
    if sys.platform != "win32":
        import resource

        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft_limit < OPEN_FILE_LIMIT:  # -1 is unlimited
            with suppress(ValueError, OSError):
                limit = OPEN_FILE_LIMIT if hard_limit < 0 else min(OPEN_FILE_LIMIT, hard_limit)
                resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard_limit))


def _install_exit_handlers() -> None:
    """There is no state to save, and a graceful shutdown would wait for every running fit."""
    if threading.current_thread() is threading.main_thread():
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(signal_number, lambda *_: os._exit(0))


def _preload_modules() -> None:
    """Imports scikit-learn and the pages while the browser starts."""
    with _preload_lock:
        gc.disable()
        try:
            import_module("dashboard.app")
            for name in PAGES:
                try:
                    load_page(name)
                except Exception:  # one broken page must not affect the others
                    logger.exception("The page %r cannot be imported.", name)
        finally:
            gc.freeze()  # later collections skip the libraries' objects
            gc.enable()


def _wait_for_preload() -> None:
    """Two threads that import a package with import cycles can get a partial module."""
    with _preload_lock:
        pass


async def _run_periodic_cleanup() -> None:
    while True:
        await asyncio.sleep(CLEANUP_INTERVAL_SECONDS)
        try:
            await asyncio.to_thread(_release_unused_memory)
        except Exception:  # the next interval retries
            logger.exception("The periodic cleanup failed.")


def _release_unused_memory() -> None:
    _wait_for_preload()
    release_expired_uploads()
