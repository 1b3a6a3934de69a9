"""Every page that only shows something."""

import csv
from decimal import Decimal

from playwright.sync_api import expect

from .tour import KEY, Tour, check

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b> \u202eright to left'


def sign_in(tour: Tour) -> None:
    tour.page.goto("/console")
    tour.page.get_by_label("API key").fill("not-a-valid-key")
    tour.press("Sign in")
    tour.sees("No client has this key")
    tour.inspect("sign-in")
    tour.sign_in()
    tour.sees("Parked events", "Failing deliveries", "mailer: answered 503", "acme-studio")
    check("no script can read the cookie", tour.page.evaluate("document.cookie"), "")
    tour.inspect("overview")


def sign_out(tour: Tour) -> None:
    tour.page.goto("/console")
    tour.sign_in()
    tour.sees("acme-studio")
    cookies = tour.page.context.cookies()
    tour.press("Sign out")
    tour.page.evaluate("history.back()")
    tour.page.wait_for_timeout(2_000)
    shown = tour.page.evaluate("document.body.innerText")
    check("the back button shows no account", "acme-studio" in shown, False)

    copy = cookies[0]
    tour.page.context.add_cookies([{"name": copy["name"], "value": copy["value"], "url": tour.url}])
    tour.page.goto("/console")
    tour.sees("Use your own API key")


def sign_in_to_a_download(tour: Tour) -> None:
    tour.page.goto("/console/accounts/demo/statement")
    tour.page.get_by_label("API key").fill(KEY)
    with tour.page.expect_download():
        tour.page.get_by_role("button", name="Sign in").click()
    tour.sees("Money in and out")


def link_from_a_ticket(tour: Tour) -> None:
    """A link on another site brings no cookie, and must still lead to its page."""
    tour.page.goto(f"data:text/html,<a href='{tour.url}/console/accounts/demo'>demo</a>")
    tour.page.get_by_role("link").click()
    expect(tour.page.get_by_role("heading", level=1)).to_have_text("demo", timeout=20_000)


def accounts(tour: Tour) -> None:
    tour.follow("Accounts")
    tour.inspect("accounts")
    tour.follow("acme-studio")
    balance = Decimal(tour.account("acme-studio")["balance"]).scaleb(-2)
    tour.sees(f"{balance:,}", "Parked money names this account", "loyalty", "Open holds")
    tour.inspect("account")
    if tour.pictures:
        tour.page.set_viewport_size({"width": 1280, "height": 988})
        tour.page.screenshot(path=tour.pictures / "readme.png", caret="initial")

    with tour.page.expect_download() as download:
        tour.page.get_by_role("button", name="Download CSV").click()
    lines = list(csv.DictReader(download.value.path().read_text().splitlines()))
    check("the statement ends at the balance", Decimal(lines[-1]["balance"]), balance)

    tour.page.get_by_label("Kind").select_option(label="Outgoing transfer")
    tour.press("Filter")
    check("the filter leaves the four splits", tour.page.locator("tbody tr").count(), 4)
    tour.inspect("records")
    tour.page.goto("/console/accounts/acme-studio/changes")
    tour.sees("Team plan, as agreed", "finance")
    tour.inspect("changes")
    for name, account in [("huge", "treasury"), ("empty", "new+signup@example.com")]:
        tour.search(account)
        tour.inspect(f"account-{name}")


def records(tour: Tour) -> None:
    declined = tour.api("payments?account=corner-shop&status=declined")["data"][0]
    tour.search(declined["idempotency_key"])
    tour.sees("had too little available", "Its balance then was", "metering")
    tour.inspect("record-declined")
    tour.search(tour.api("payments?account=acme-studio&kind=transfer_out")["data"][2]["id"])
    tour.sees("Split of 40.00 USD", "seller-fonts", "Ticket 790")
    tour.inspect("record-split")
    tour.search("pi_shop_2")
    tour.sees("Deposit of 25.00 USD", "Chargeback")
    tour.inspect("record-deposit")
    tour.search("no such thing")
    tour.inspect("search")
    tour.page.goto("/console/accounts/nobody")
    tour.inspect("not-found")


def finding(tour: Tour) -> None:
    tour.search("I was charged twice for order 55123.")
    check("both charges are listed", tour.page.locator("tbody tr").count(), 2)
    tour.inspect("search-reference")
    tour.follow("Look in every record")
    tour.inspect("search-everywhere")
    tour.search("ACME")
    tour.sees("acme-studio")
    tour.inspect("search-accounts")


def plans_and_payouts(tour: Tour) -> None:
    tour.search("pixel-agency")
    tour.sees("5,000 CREDIT a week", "member:7", "Europe/Paris", "Streaming reply")
    tour.inspect("account-plan")
    tour.search("auth0|64f1c2a9e7b3d8051c4f6a2e")
    tour.sees("Frozen by support", "card reported stolen")
    tour.inspect("account-frozen")
    for name, query, text in [
        ("limit", "pixel-agency&status=declined", "left of its limit"),
        ("extended", "pixel-agency&kind=hold", "Extension"),
        ("priced", "pixel-agency&search=pack", "paid what it owed"),
        ("withdrawal", "seller-fonts&kind=withdrawal_refund", "The bank sent it back"),
        ("escrow", "acme-studio&kind=hold&search=typeface", "Escrow"),
    ]:
        tour.search(tour.api(f"payments?account={query}")["data"][0]["id"])
        tour.sees(text)
        tour.inspect(f"record-{name}")


def awkward_text(tour: Tour) -> None:
    name = "x" * 128
    tour.api("accounts", {"id": name, "currency": "USD", "metadata": {"<i>key</i>": MARKUP}})
    deposit = {"account": name, "amount": 999_999_999_999_999, "currency": "USD"}
    note = {"description": MARKUP + "y" * 400, "reference": "r" * 128}
    grant = {"grant": {"label": "<b>label</b>", "expires_in": 86_400}}
    tour.api("deposits", deposit | note | grant, key="k" * 255)
    tour.api("holds", deposit | {"amount": 555_555_555_555_555}, key="long hold")
    limits = {"day": 999_999_999_999_999, "total": 999_999_999_999_999}
    tour.api(f"accounts/{name}/limits/account", limits, key="long limits", method="PUT")
    for page, wanted in [("account-awkward", name), ("record-awkward", "k" * 255)]:
        tour.search(wanted)
        tour.sees("<b>bold</b>", "<b>label</b>")
        check("text stays text", tour.page.locator("main :is(b, i, img)").count(), 0)
        tour.inspect(page)
    tour.follow("End grant")
    tour.review()
    tour.inspect("review-awkward")


def events(tour: Tour) -> None:
    tour.follow("Parked events")
    tour.sees("6 events, with payments that come to", "pi_misspelt", "And 1 more event")
    tour.inspect("parked-list")
    tour.follow("Deposit of 50.00 USD")
    tour.sees("There is no account “corner-shpo”", "retry it with the right account")
    tour.inspect("parked")
    tour.follow("Outgoing events")
    tour.inspect("events")
    tour.follow("Failing")
    tour.follow("Grant expired")
    tour.sees("answered 503", "Failed", "Delivered")
    tour.inspect("event")
