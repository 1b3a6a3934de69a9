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
OTHER_LOOKS = [("wide-dark", 1280, 800, "dark"), ("phone-light", 360, 740, "light")]
OVERFLOWING = """() => [document.documentElement, ...document.querySelectorAll(".card")]
    .filter(box => box.scrollWidth > box.clientWidth + 1)
    .map(box => `this is too wide: ${box.innerText.slice(0, 40)}`)"""


def check(claim: str, found: object, expected: object = True) -> None:
    if found != expected:
        sys.exit(f"FAILED: {claim}: found {found!r}, expected {expected!r}")


class Tour:
    def __init__(
        self, browser: Browser, url: str, axe: str | None = None, runs_scripts: bool = True
    ) -> None:
        self.url, self.axe = url, axe
        self.pictures: Path | None = None
        self.complaints: list[str] = []
        # Firefox cannot be told any of these preferences.
        self.page: Page = browser.new_page(
            base_url=url,
            java_script_enabled=runs_scripts,
            color_scheme="null",
            contrast="null",
            forced_colors="null",
            reduced_motion="null",
        )
        self.page.set_default_timeout(20_000)
        self.page.on("console", self._note)
        self.page.on("request", lambda request: self._note_foreign(request.url))

    def _note(self, message: ConsoleMessage) -> None:
        if "Content Security Policy" in message.text:
            self.complaints.append(message.text)

    def _note_foreign(self, url: str) -> None:
        if not url.startswith((self.url, "data:")):
            self.complaints.append(f"a request to {url}")

    def api(self, path: str, body: object = None, key: str = "unused", method: str = "") -> Any:
        headers = {"Authorization": f"Bearer {KEY}", "Idempotency-Key": key}
        data = None if body is None else json.dumps(body).encode()
        request = Request(f"{self.url}/api/{path}", data, headers, method=method or None)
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

    def place_in_history(self) -> int:
        return int(self.page.evaluate("history.length"))

    def go_back_to(self, place: int) -> None:
        """As from the back button's menu."""
        self.page.evaluate(f"setTimeout(() => history.go({place} - history.length))")
        self.page.wait_for_timeout(1_500)

    def fill(self, entries: dict[str, str]) -> None:
        for label, text in entries.items():
            self.page.locator("main").get_by_role("textbox", name=label).fill(text)

    def review(self, entries: dict[str, str] | None = None) -> None:
        self.fill({"Reason": "Ticket 812"} | (entries or {}))
        self.press("Review")

    def confirm(self, outcome: str = "Done") -> None:
        self.go(self.page.locator("button[value=confirm]"))
        self.sees(outcome)

    def sees(self, *texts: str) -> None:
        shown = self.page.locator("main").inner_text()
        for text in texts:
            if text not in shown:
                sys.exit(f"FAILED: {self.page.url} does not say {text!r}:\n{shown}")

    def inspect(self, name: str) -> None:
        """The page passes axe-core, and fits its window and its cards, in each look."""
        self.page.evaluate(self.axe or "0")
        for look, width, height, scheme in reversed(LOOKS + (OTHER_LOOKS if self.pictures else [])):
            self.page.set_viewport_size({"width": width, "height": height})
            found = self.page.evaluate(OVERFLOWING)
            if self.axe:
                self.page.emulate_media(color_scheme=scheme)
                found += self.page.evaluate(RUN_AXE)
            if self.pictures:
                path = self.pictures / f"{name}-{look}.png"
                self.page.screenshot(
                    path=path, full_page=True, caret="initial", animations="disabled"
                )
            self.complaints += [f"{name}, {look}: {fault}" for fault in found]
        print(f"seen: {name}", flush=True)
