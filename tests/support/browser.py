"""A page in the Chromium that is on PATH. Import the fixtures `browser` and `page` to use them."""

import shutil
from contextlib import contextmanager

import pytest

_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=[*_OFFLINE, "--autoplay-policy=no-user-gesture-required"],
        )


@pytest.fixture(scope="module")
def browser():
    """For one module only: Playwright occupies the thread's event loop while it runs."""
    if shutil.which("chromium") is None:
        pytest.skip("chromium is not on PATH")
    pytest.importorskip("playwright")
    with pytest.MonkeyPatch.context() as patch, chromium() as launched:
        # Django takes that loop for async code, and would refuse the test's own queries.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield launched


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()
