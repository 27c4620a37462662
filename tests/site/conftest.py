import contextlib
import re
from urllib.parse import quote

import pytest
from live_view import serving
from playwright.sync_api import expect, sync_playwright

from driftbook_tools.site.pdf import QUIET_FLAGS, find_browser
from support import need

expect.set_options(timeout=30_000)  # the other core may be building a book


@pytest.fixture(scope="module")
def browser():
    path = need(find_browser(), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=list(QUIET_FLAGS))


@pytest.fixture(scope="module")
def site(built):
    """The address of the built site, which is served under a sub-path."""
    with serving(built.parent) as host:
        yield f"{host}{quote(built.name)}/html/"


@contextlib.contextmanager
def visitor(browser, site):
    """Open pages. Any script error, or failed or outside request, fails the test."""
    problems, contexts = [], []

    def screen(route):
        problems.append(f"outside request: {route.request.url}")
        return route.abort()

    def open_page(address, width=1280, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": 800}, **options))
        contexts[-1].grant_permissions(["clipboard-read", "clipboard-write"])
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        page.route(re.compile(f"^(?!{re.escape(site)}|file:|blob:)"), screen)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on(
            "console", lambda message: message.type == "error" and problems.append(message.text)
        )
        page.on("response", lambda reply: reply.status >= 400 and problems.append(reply.url))
        page.goto(address if address.startswith(("file:", site)) else site + address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def visit(browser, site):
    with visitor(browser, site) as open_page:
        yield open_page


@pytest.fixture(scope="module")
def stay(browser, site):
    """As `visit`, for a page that several tests share."""
    with visitor(browser, site) as open_page:
        yield open_page
