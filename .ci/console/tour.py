"""A person at the console, and the checks that every page must pass."""

import json
import sys
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from playwright.sync_api import Browser, ConsoleMessage, Locator, Page

KEY = "local-dev-key"
# Between them they cover both widths and both colour schemes.
LOOKS = [("wide", 1280, 800, "light"), ("phone", 360, 740, "dark")]
RUN_AXE = """async () => (await axe.run({resultTypes: ["violations"], preload: false})).violations
    .map(rule => `${rule.id}: ${rule.nodes.map(node => node.target).join(", ")}`)"""
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


def check(claim: str, found: object, expected: object = True) -> None:
    if found != expected:
        sys.exit(f"FAILED: {claim}: found {found!r}, expected {expected!r}")


class Tour:
    def __init__(self, browser: Browser, url: str, axe: str | None, pictures: Path | None) -> None:
        """Without `axe`, the browser runs no JavaScript."""
        self.url, self.axe, self.pictures = url, axe, pictures
        self.complaints: list[str] = []
        self.page: Page = browser.new_page(base_url=url, java_script_enabled=axe is not None)
        self.page.set_default_timeout(20_000)
        self.page.on("console", self._note)
        self.page.on("request", lambda request: self._note_foreign(request.url))

    def _note(self, message: ConsoleMessage) -> None:
        if "Content Security Policy" in message.text:
            self.complaints.append(message.text)

    def _note_foreign(self, url: str) -> None:
        if not url.startswith((self.url, "data:")):
            self.complaints.append(f"a request to {url}")

    def api(self, path: str, body: object = None, key: str = "unused") -> Any:
        headers = {"Authorization": f"Bearer {KEY}", "Idempotency-Key": key}
        data = None if body is None else json.dumps(body).encode()
        request = Request(f"{self.url}/api/{path}", data, headers)
        with build_opener(ProxyHandler({})).open(request, timeout=20) as reply:
            return json.load(reply)

    def account(self, name: str) -> Any:
        return self.api(f"accounts/{name}")

    def sign_in(self) -> None:
        self.page.get_by_label("API key").fill(KEY)
        self.page.get_by_role("button", name="Sign in").click()
        self.page.get_by_role("button", name="Sign out").wait_for()

    def search(self, text: str) -> None:
        self.page.get_by_role("searchbox").fill(text)
        self.press("Search")

    def go(self, target: Locator) -> None:
        with self.page.expect_navigation():
            target.first.click()

    def follow(self, name: str) -> None:
        self.go(self.page.get_by_role("link", name=name, exact=True))

    def press(self, name: str) -> None:
        self.go(self.page.get_by_role("button", name=name))

    def go_back_to(self, url: str) -> None:
        """As from the back button's menu, to the first visit."""
        browser = self.page.context.new_cdp_session(self.page)
        history = browser.send("Page.getNavigationHistory")["entries"]
        first = next(entry["id"] for entry in history if entry["url"] == url)
        with self.page.expect_navigation():
            browser.send("Page.navigateToHistoryEntry", {"entryId": first})

    def fill(self, entries: dict[str, str]) -> None:
        for label, text in entries.items():
            self.page.locator("main").get_by_role("textbox", name=label).fill(text)

    def review(self, entries: dict[str, str] | None = None) -> None:
        self.fill({"Reason": "Ticket 812"} | (entries or {}))
        self.press("Review")

    def confirm(self) -> None:
        self.go(self.page.locator("button[value=confirm]"))
        self.sees("Done")

    def sees(self, *texts: str) -> None:
        shown = self.page.locator("main").inner_text()
        for text in texts:
            if text not in shown:
                sys.exit(f"FAILED: {self.page.url} does not say {text!r}:\n{shown}")

    def inspect(self, name: str) -> None:
        """The page passes axe-core and fits its window, in each look."""
        self.page.evaluate(self.axe or "")
        for look, width, height, scheme in reversed(LOOKS):
            self.page.set_viewport_size({"width": width, "height": height})
            self.page.emulate_media(color_scheme=scheme)
            if self.pictures:
                path = self.pictures / f"{name}-{look}.png"
                self.page.screenshot(path=path, full_page=True, caret="initial")
            found = self.page.evaluate(RUN_AXE)
            if self.page.evaluate(OVERFLOW) > 0:
                found.append("it scrolls sideways")
            self.complaints += [f"{name}, {look}: {fault}" for fault in found]
        print(f"seen: {name}", flush=True)
