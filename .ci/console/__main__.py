"""Takes `chromium` or `firefox`, the server's URL, and perhaps the path of axe-core's script."""

import os
import shutil
import sys
from pathlib import Path

from playwright.sync_api import Browser, Playwright, sync_playwright

from . import actions, pages
from .tour import Tour

# Chromium calls home at every start unless it is told not to.
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


def launch(playwright: Playwright, name: str) -> Browser:
    program = shutil.which(f"{name}-esr") or shutil.which(name) or sys.exit(f"no {name} on PATH")
    if name == "firefox":
        # This channel drives an ordinary Firefox, where the default needs Playwright's own build.
        return playwright.firefox.launch(channel="moz-firefox", executable_path=program)
    return playwright.chromium.launch(
        executable_path=program,
        args=FLAGS,
        # People's browsers keep pages for the back button. Playwright's by default does not.
        ignore_default_args=["--disable-back-forward-cache"],
    )


def main() -> None:
    name, url, *axe = sys.argv[1:]
    folder = os.environ.get("PAYONCE_SCREENSHOTS") if axe else None
    with sync_playwright() as playwright:
        browser = launch(playwright, name)
        tour = Tour(browser, url, Path(axe[0]).read_text() if axe else None)
        tour.pictures = Path(folder) if folder else None
        for part in [
            pages.sign_in,
            pages.link_from_a_ticket,
            pages.accounts,
            pages.records,
            pages.finding,
            pages.plans_and_payouts,
            pages.awkward_text,
            pages.events,
            actions.refund,
            actions.keep_the_entries,
            actions.refund_a_split,
            actions.on_payouts_and_holds,
            actions.adjust,
            actions.lose_the_store,
            actions.grants_and_holds,
            actions.settings,
            actions.allowances_and_limits,
            actions.parked_and_outgoing,
        ]:
            part(tour)
        pages.sign_in_to_a_download(Tour(browser, url))
        pages.sign_out(Tour(browser, url))
        without_scripts = Tour(browser, url, runs_scripts=False)
        actions.by_keyboard_alone(without_scripts)
    if complaints := tour.complaints + without_scripts.complaints:
        sys.exit("FAILED:\n" + "\n".join(complaints))
    print("ok: every page and action")


if __name__ == "__main__":
    main()
