"""Every action, each checked against what the API then says."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from subprocess import PIPE, Popen

from playwright.sync_api import expect

from .tour import KEY, Tour, check

STUDIO = "acme-studio"
# The second click comes while the first is on its way, and makes the browser hang up on that.
DOUBLE_CLICK = """() => {
    const button = document.querySelector("button[value=confirm]");
    button.click();
    setTimeout(() => button.click(), 5);
}"""

# What a click on the confirming button would reach, half a second after it was drawn.
UNDER_THE_POINTER = """() => {
    const cover = document.querySelector(".armed-late");
    cover.replaceWith(cover.cloneNode(true));
    document.getAnimations().forEach(it => { it.pause(); it.currentTime = 500; });
    const button = document.querySelector("button[value=confirm]");
    button.scrollIntoView();
    const box = button.getBoundingClientRect();
    return document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2).tagName;
}"""


@contextmanager
def changing(tour: Tour, account: str, by: int, figure: str = "balance") -> Iterator[None]:
    before = tour.account(account)[figure]
    yield
    check(f"the {figure} of {account}", tour.account(account)[figure] - before, by)


def refund(tour: Tour) -> None:
    tour.search(tour.api(f"payments?account={STUDIO}&kind=refund")["data"][0]["parent"])
    tour.sees("Partly refunded", "Paid from", "loyalty")
    tour.inspect("record-payment")
    with changing(tour, STUDIO, 250):
        tour.follow("Refund")
        form = tour.place_in_history()
        tour.review({"Amount": "1,200"})
        tour.sees("can be read in two ways")
        check("what was typed is kept", tour.page.get_by_label("Amount").input_value(), "1,200")
        tour.inspect("form-refused")
        tour.review({"Amount": "2.50"})
        tour.sees("acme-studio gets 2.50 USD")
        tour.inspect("review-refund")
        tour.press("Change")
        tour.press("Review")
        check("the second click of a double click", tour.page.evaluate(UNDER_THE_POINTER), "DIV")
        tour.page.evaluate(DOUBLE_CLICK)
        expect(tour.page.get_by_role("status")).to_contain_text("Done", timeout=20_000)
        tour.page.wait_for_load_state()
        tour.inspect("record-done")
        tour.page.reload()
        tour.go_back_to(form)
        tour.sees("This form has been sent")
        tour.inspect("form-sent")


def keep_the_entries(tour: Tour) -> None:
    tour.search(tour.api(f"payments?account={STUDIO}&kind=debit&status=succeeded")["data"][0]["id"])
    tour.follow("Refund")
    form, amount = tour.place_in_history(), tour.page.get_by_label("Amount")
    tour.review({"Amount": "0.75"})
    tour.go_back_to(form)
    check("the back button keeps the amount", amount.input_value(), "0.75")
    tour.page.context.clear_cookies()
    tour.review({"Amount": "0.65"})
    tour.sign_in()
    check("signing in again keeps the amount", amount.input_value(), "0.65")


def on_payouts_and_holds(tour: Tour) -> None:
    tour.search("seller-fonts")
    with changing(tour, "seller-fonts", 0):
        for action in ["Withdraw", "Put back"]:
            tour.follow(action)
            tour.inspect(f"form-{action}")
            tour.review({"Amount": "4"})
            tour.confirm()
    tour.search(tour.api("payments?account=pixel-agency&kind=hold")["data"][0]["id"])
    tour.follow("Extend hold")
    tour.inspect("form-extend")
    tour.page.get_by_label("30 days").check()
    tour.review()
    tour.confirm()
    tour.search(tour.api("payments?account=seller-fonts&search=rush")["data"][0]["id"])
    with changing(tour, "seller-fonts", -100):
        tour.follow("Refund")
        tour.inspect("form-leg")
        tour.review({"Leg 2, from seller-fonts": "1"})
        tour.confirm()


def refund_a_split(tour: Tour) -> None:
    tour.search(tour.api(f"payments?account={STUDIO}&kind=transfer_out")["data"][0]["id"])
    with changing(tour, STUDIO, 1000), changing(tour, "platform-fees", -150):
        tour.follow("Refund")
        tour.review({"Amount": "10"})
        tour.inspect("review-split")
        tour.confirm()
    tour.follow("Split")
    with changing(tour, "seller-fonts", -300), changing(tour, "platform-fees", 0):
        tour.follow("Refund")
        tour.page.get_by_label("An amount from each payee").check()
        tour.inspect("form-split")
        tour.review({"Leg 1, from seller-fonts": "3"})
        tour.confirm()


def adjust(tour: Tour) -> None:
    tour.search(STUDIO)
    with changing(tour, STUDIO, 840):
        tour.follow("Adjust balance")
        tour.sees("Parked money names this account")
        tour.inspect("form-adjust")
        tour.page.get_by_label("Add money").check()
        tour.review({"Amount": "8.40"})
        tour.press("Change")
        tour.press("Review")
        tour.confirm()


@contextmanager
def locked_store() -> Iterator[None]:
    store = os.environ["PAYONCE_STORE"]
    if store.startswith("embedded:"):
        with closing(sqlite3.connect(Path(store.removeprefix("embedded:"), "ledger.sqlite"))) as it:
            it.execute("BEGIN IMMEDIATE")
            yield
        return
    with Popen(["psql", "-XAqt", store], stdin=PIPE, stdout=PIPE, text=True) as psql:
        assert psql.stdin and psql.stdout
        print("BEGIN; LOCK accounts IN EXCLUSIVE MODE; SELECT 1;", file=psql.stdin, flush=True)
        psql.stdout.readline()
        yield


def lose_the_store(tour: Tour) -> None:
    """Another process keeps the store locked for as long as the confirmation may take."""
    tour.search("demo")
    with changing(tour, "demo", 700):
        tour.follow("Adjust balance")
        tour.page.get_by_label("Add money").check()
        tour.review({"Amount": "7"})
        with locked_store():
            tour.press("Confirm")
        tour.sees("The outcome is unknown")
        tour.inspect("unknown")
        # The first try's claim on the key may land late, and then lasts a few seconds.
        for _ in range(5):
            if "unknown" in tour.page.title():
                tour.press("Send the same again")
        tour.sees("Done")


def grants_and_holds(tour: Tour) -> None:
    tour.search("tokyo-office")
    with changing(tour, "tokyo-office", 1500):
        tour.follow("Give grant")
        tour.inspect("form-grant")
        tour.review({"Amount": "1,500", "Label": "goodwill", "Last day": "2099-12-31"})
        tour.confirm()
    grant = tour.account("tokyo-office")["grants"][0]
    check("the grant's end", grant["expires_at"], "2100-01-01T00:00:00.000Z")
    with changing(tour, "tokyo-office", -1500):
        tour.follow("End grant")
        tour.review()
        tour.confirm()
    tour.search(STUDIO)
    with changing(tour, STUDIO, -2500, "held"):
        tour.follow("Release hold")
        tour.review()
        tour.confirm()


def settings(tour: Tour) -> None:
    for action, entries, name, value in [
        ("Freeze", {}, "frozen", True),
        ("Unfreeze", {}, "frozen", False),
        ("Set overdraft", {"Overdraft": "1.250,00"}, "overdraft_limit", 125_000),
        ("Set threshold", {"Threshold": "5"}, "low_balance", 500),
    ]:
        tour.search("seller-fonts")
        tour.follow(action)
        tour.review(entries)
        tour.confirm()
        check(action, tour.account("seller-fonts")[name], value)


def allowances_and_limits(tour: Tour) -> None:
    tour.search("platform-fees")
    with changing(tour, "platform-fees", 500):
        tour.follow("Set allowance")
        tour.inspect("form-allowance")
        tour.page.get_by_role("radio", name="Month").check()
        tour.review({"Name": "free", "Amount": "5"})
        tour.confirm()

    tour.page.goto("/console/accounts/acme-studio/limits")
    tour.sees("member:1", "200.00 USD a month")
    tour.inspect("limits")
    tour.follow("Set limits")
    tour.inspect("form-limits")
    tour.review({"Spender": "member:2", "Most a day": "12.50"})
    tour.confirm()
    check("a limit", tour.api("accounts/acme-studio/limits/member:2")["day"]["limit"], 1250)


def parked_and_outgoing(tour: Tour) -> None:
    tour.search("pi_misspelt")
    with changing(tour, "corner-shop", 5000):
        tour.follow("Retry")
        tour.review()
        tour.sees("It would stay parked")
        tour.inspect("form-retry")
        tour.review({"Account": "corner-shop"})
        tour.sees("corner-shop gets 50.00 USD")
        tour.confirm()
    tour.search("pi_in_yen")
    with changing(tour, "seller-fonts", 3350):
        tour.follow("Retry")
        tour.inspect("form-retry-yen")
        tour.review({"Amount": "5000"})
        tour.sees("paid 5,000 JPY, and seller-fonts gets 5,000.00 USD", "may be far from")
        tour.inspect("review-retry-yen")
        tour.press("Change")
        tour.review({"Amount": "33.50"})
        tour.confirm()
    tour.search("re_old_1")
    tour.follow("Dismiss")
    tour.review()
    tour.confirm()
    check("three events are still parked", len(tour.api("parked")["data"]), 3)

    event = tour.api("events?delivery=failed")["data"][0]["id"]
    tour.search(event)
    tour.follow("Resend")
    tour.inspect("form-resend")
    tour.review()
    tour.confirm("mailer")
    check("a resend is not called done", "Done" in tour.page.inner_text("main"), False)
    statuses = {it["destination"]: it["status"] for it in tour.api(f"events/{event}")["deliveries"]}
    check("it is due where it failed", statuses, {"app": "delivered", "mailer": "pending"})


def by_keyboard_alone(tour: Tour) -> None:
    """From a link to a form, through signing in, to signing out."""
    keyboard = tour.page.keyboard

    def tab_to(selector: str) -> None:
        # Signing in passes through a page that only leads on.
        tour.page.locator(selector).first.wait_for()
        for _ in range(20):
            if tour.page.locator(f"{selector}:focus").count():
                return
            keyboard.press("Tab")
        check(f"the keyboard reaches {selector}", False)

    def enter() -> None:
        with tour.page.expect_navigation():
            keyboard.press("Enter")

    tour.page.goto("/console/accounts/demo/adjust")
    tab_to("#key")
    keyboard.type(KEY)
    enter()
    with changing(tour, "demo", -125):
        tab_to("[name=direction]")
        keyboard.press("ArrowDown")
        for text in ["1,25", "Ticket 813"]:
            keyboard.press("Tab")
            keyboard.type(text)
        enter()
        tab_to("[value=confirm]")
        enter()
    tab_to(".person button")
    enter()
    tour.page.goto("/console")
    tour.sees("Sign in")
