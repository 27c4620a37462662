import contextlib
import functools
import shutil
from urllib.parse import quote

import pytest
from live_view import serving
from playwright.sync_api import expect, sync_playwright

from driftbook_tools.site.pdf import QUIET_FLAGS, find_browser
from support import need

expect.set_options(timeout=30_000)  # the other core may be building a book


@pytest.fixture(scope="session")
def browser():
    # The shell has no window to draw, and opens a page in half the time.
    path = need(shutil.which("chromium-headless-shell") or find_browser(), "Chromium")
    flags = [*QUIET_FLAGS, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture(scope="session")
def profile(browser):
    """Give the context that has these options. Its pages share a cache of compiled scripts."""
    clipboard = ["clipboard-read", "clipboard-write"]
    return functools.cache(functools.partial(browser.new_context, permissions=clipboard))


@pytest.fixture(scope="session")
def site(built):
    """The address of the built site, which is served under a sub-path."""
    with serving(built.parent) as host:
        yield f"{host}{quote(built.name)}/html/"


@contextlib.contextmanager
def visitor(profile, site):
    """Open pages. Any script error, or failed or outside request, fails the test."""
    problems, pages = [], []

    def screen(request):
        if not request.url.startswith((site, "file:", "blob:")):
            problems.append(f"outside request: {request.url}")

    def open_page(address, width=1280, **options):
        pages.append(page := profile(**options).new_page())
        page.set_viewport_size({"width": width, "height": 800})
        page.set_default_timeout(120_000)
        page.on("request", screen)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on(
            "console", lambda message: message.type == "error" and problems.append(message.text)
        )
        page.on("response", lambda reply: reply.status >= 400 and problems.append(reply.url))
        page.goto(address if address.startswith(("file:", site)) else site + address)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert problems == []


@pytest.fixture
def visit(profile, site):
    with visitor(profile, site) as open_page:
        yield open_page


@pytest.fixture(scope="module")
def stay(profile, site):
    """As `visit`, for a page that several tests share."""
    with visitor(profile, site) as open_page:
        yield open_page
