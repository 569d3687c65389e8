"""People at real Chromium. Whatever they do, the console stays clean and no other host is asked."""

import os
import re
import shutil
from pathlib import Path

from playwright.sync_api import expect

from quoth.platform.identity.accounts import start_session

ROOT = Path(__file__).parents[2]
# Only keeps a broken run from hanging.
PATIENCE_MS = 60_000
QUIET_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]

expect.set_options(timeout=PATIENCE_MS)


def find_chromium():
    names = (os.environ.get("QUOTH_TEST_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


class Visitor:
    def __init__(self, browser, url, **options):
        self.url = url
        self.complaints = []
        self.requests = []
        self._tolerated = []
        defaults = {"viewport": {"width": 1360, "height": 860}, "locale": "en-GB", "reduced_motion": "reduce"}
        self.context = browser.new_context(**(defaults | options))
        self.context.set_default_timeout(PATIENCE_MS)
        self.context.on(
            "console",
            lambda said: said.type == "error" and self.complaints.append(f"{said.text} {said.location}"),
        )
        self.context.on("weberror", lambda raised: self.complaints.append(str(raised.error)))
        self.context.on("request", lambda request: self.requests.append(request.url))
        self.page = self.context.new_page()
        self.evidence = self.page.get_by_role("complementary", name="Evidence")
        self.main = self.page.get_by_role("main")
        self.dialog = self.page.get_by_role("dialog")

    def sign_in(self, app, person):
        """Without a password, which would be slow to hash."""
        with app.database.write() as db:
            self.context.add_cookies(
                [{"name": "quoth", "value": start_session(db, person.id), "url": self.url}]
            )
        self.workspace = f"{self.url}/w/{person.actor.workspace_id}"

    def go(self, path=""):
        self.page.goto(f"{self.workspace}/{path}".rstrip("/"))

    def open(self, turn):
        self.go(f"c/{turn['conversation_id']}")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def fill(self, **values):
        for label, value in values.items():
            self.field(label.replace("_", " ")).fill(value)

    def ask(self, question):
        self.field("Question").fill(question)
        expect(self.button("Send")).to_be_enabled()
        self.page.keyboard.press("Enter")

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def tolerate(self, pattern):
        """Chromium logs every failed request, also one that the test means to fail."""
        self._tolerated.append(pattern)

    def violations(self):
        """What axe calls serious or critical."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate((ROOT / "web/node_modules/axe-core/axe.min.js").read_text(encoding="utf-8"))
        found = self.page.evaluate("axe.run({iframes: false, preload: false, resultTypes: ['violations']})")
        return [
            (violation["id"], node["html"][:200], node["failureSummary"])
            for violation in found["violations"]
            for node in violation["nodes"]
            if violation["impact"] in ("serious", "critical")
        ]

    def check_accessibility(self):
        violations = self.violations()
        assert not violations, violations

    def leave(self):
        self.context.close()
        errors = [c for c in self.complaints if not any(re.search(p, c) for p in self._tolerated)]
        assert not errors, errors
        foreign = [url for url in self.requests if not url.startswith((self.url, "data:", "blob:"))]
        assert not foreign, foreign
