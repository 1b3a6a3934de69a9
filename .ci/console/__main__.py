"""Takes the server's URL, and the path of axe-core's script."""

import os
import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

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


def main() -> None:
    url, axe = sys.argv[1:]
    folder = os.environ.get("PAYONCE_SCREENSHOTS")
    chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium,
            args=FLAGS,
            # People's browsers keep pages for the back button. Playwright's by default does not.
            ignore_default_args=["--disable-back-forward-cache"],
        )
        tour = Tour(browser, url, Path(axe).read_text(), Path(folder) if folder else None)
        for part in [
            pages.sign_in,
            pages.link_from_a_ticket,
            pages.accounts,
            pages.records,
            pages.awkward_text,
            pages.events,
            actions.refund,
            actions.refund_a_split,
            actions.adjust,
            actions.lose_the_store,
            actions.grants_and_holds,
            actions.settings,
            actions.allowances_and_limits,
            actions.parked_and_outgoing,
        ]:
            part(tour)
        pages.sign_out(Tour(browser, url, Path(axe).read_text(), None))
        without_scripts = Tour(browser, url, None, None)
        actions.by_keyboard_alone(without_scripts)
    if complaints := tour.complaints + without_scripts.complaints:
        sys.exit("FAILED:\n" + "\n".join(complaints))
    print("ok: every page and action")


if __name__ == "__main__":
    main()
