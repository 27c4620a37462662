"""What the tests in a browser share: a host, and a live figure as a reader handles it."""

import contextlib
import functools
import re
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from playwright.sync_api import expect

PATIENCE = 600_000  # ms: only a fault should ever reach it
# A figure of another chapter is opened on the same page, which spares it a Python of its own.
OPEN_HERE = """async ([name, query]) => {
  if (!document.getElementById(`fig-${name}`)) document.querySelector("article").insertAdjacentHTML(
    "beforeend", `<div class="drift-figure guest" id="fig-${name}"><picture></picture></div>`);
  history.pushState(null, "", `?${query}`);
  const { folder } = document.querySelector("script[data-folder]").dataset;
  await (await import(`../live/${folder}/live-address.js`)).follow(name);
}"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(folder, handler=QuietHandler):
    """Serve a folder on loopback, and give its address."""
    answer = functools.partial(handler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), answer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


class View:
    """One figure's place on a page."""

    def __init__(self, page, name):
        self.page, self.name, self.box = page, name, page.locator(f"#fig-{name}")
        self.code = self.box.locator("textarea").first
        self.status = self.box.locator(".live-status [role=status]")
        self.caption = self.box.locator("figcaption")

    def open(self, **typed):
        self.page.evaluate(OPEN_HERE, [self.name, urlencode({"live": self.name} | typed)])
        return self

    def ends(self, state="done"):
        expect(self.box).to_have_attribute("data-live", re.compile("done|error"), timeout=PATIENCE)
        problems = self.box.locator(".live-problem, [role=status]").all_text_contents()
        assert self.box.get_attribute("data-live") == state, "".join(problems)
        return self

    def press(self, label):
        self.box.get_by_role("button", name=label).click()
        return self

    def field(self, name):
        return self.box.locator(f"input[name={name}]")

    def problem(self, name):
        return self.box.locator(f"#live-{self.name}-{name}-problem")

    def type(self, name, text):
        self.field(name).fill(text)
        self.field(name).press("Enter")
        return self

    def run(self, code):
        self.code.fill(code)
        self.code.press("Control+Enter")
        return self

    def save(self, suffix, folder):
        with self.page.expect_download() as download:
            self.box.locator(f'a[download="{self.name}.{suffix}"]').click()
        download.value.save_as(path := folder / download.value.suggested_filename)
        return path

    def record(self):
        link = self.ends().box.locator(f'a[download="{self.name}.json"]')
        return link.evaluate("async (link) => (await fetch(link.href)).json()")

    def query(self):
        return dict(parse_qsl(urlsplit(self.page.url).query))
