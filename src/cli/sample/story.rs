//! What happens in the sample: a service that sells rendering time, and shares some of its income.

use serde_json::{Value, json};

use super::world::{DAY, World};
use crate::cli::Failure;

pub(super) const DAYS: u32 = 28;

const STUDIO: &str = "acme-studio";
const SHOP: &str = "corner-shop";
const LAB: &str = "research-lab";
const TRIAL: &str = "auth0|64f1c2a9e7b3d8051c4f6a2e";
const TOKYO: &str = "tokyo-office";
const SELLER: &str = "seller-fonts";
const FEES: &str = "platform-fees";
const TREASURY: &str = "treasury";
const AGENCY: &str = "pixel-agency";

type Played = Result<(), Failure>;

pub(super) async fn play(world: &World) -> Played {
    open_accounts(world).await?;
    for day in 0..DAYS {
        if day > 0 {
            world.start_day(day);
        }
        deposits(world, day).await?;
        usage(world, day).await?;
        holds_and_splits(world, day).await?;
        support(world, day).await?;
        monthly_plan(world, day).await?;
        payouts(world, day).await?;
        trouble_with_cards(world, day).await?;
        if day % 2 == 1 {
            world.sweep().await?;
        }
    }
    Ok(())
}

fn usd(account: &str, amount: u32, description: &str) -> Value {
    json!({"account": account, "amount": amount, "currency": "USD", "description": description})
}

fn with(mut body: Value, name: &str, value: Value) -> Value {
    body[name] = value;
    body
}

fn id_in(record: &Value) -> &str {
    record["id"].as_str().unwrap_or_default()
}

async fn open_accounts(world: &World) -> Played {
    for account in [
        json!({"id": STUDIO, "currency": "USD", "metadata": {"plan": "team", "region": "eu-west"}}),
        json!({"id": SHOP, "currency": "USD", "low_balance": 1_000}),
        json!({"id": LAB, "currency": "CREDIT/0", "low_balance": 20_000}),
        json!({"id": TRIAL, "currency": "USD"}),
        json!({"id": TOKYO, "currency": "JPY", "low_balance": 80_000}),
        json!({"id": SELLER, "currency": "USD"}),
        json!({"id": AGENCY, "currency": "CREDIT/0", "time_zone": "Europe/Paris", "low_balance": 500}),
        json!({"id": FEES, "currency": "USD"}),
        json!({"id": TREASURY, "currency": "IDR"}),
        json!({"id": "new+signup@example.com", "currency": "EUR"}),
    ] {
        world.call("checkout", "accounts", account).await?;
    }
    Ok(())
}

async fn card_payment(world: &World, id: &str, account: Option<&str>, sum: (u32, &str)) -> Played {
    let payment = json!({"id": id, "object": "payment_intent", "status": "succeeded",
        "amount_received": sum.0, "currency": sum.1, "metadata": {"account": account}});
    world.webhook("payment_intent.succeeded", payment).await
}

async fn deposits(world: &World, day: u32) -> Played {
    let grant = |account, amount, why, label: &str, days: u32| {
        let rules = json!({"label": label, "expires_in": (DAY * days).as_secs()});
        with(usd(account, amount, why), "grant", rules)
    };
    if day.is_multiple_of(7) {
        let id = format!("pi_studio_{}", day / 7 + 1);
        card_payment(world, &id, Some(STUDIO), (12_000 + day * 200, "usd")).await?;
    }
    let deposit = match day {
        0 => grant(TRIAL, 2_500, "Free trial", "trial", 14),
        1 => return card_payment(world, "pi_shop_1", Some(SHOP), (6_000, "usd")).await,
        2 => return card_payment(world, "pi_tokyo_1", Some(TOKYO), (150_000, "jpy")).await,
        3 => json!({"account": LAB, "amount": 120_000, "currency": "CREDIT/0",
            "description": "Yearly allowance", "grant": {"label": "allowance"}}),
        4 => json!({"account": TREASURY, "amount": 912_345_678_901_200_i64, "currency": "IDR",
            "description": "Funding"}),
        10 => grant(STUDIO, 3_000, "Referral bonus", "referral", 60),
        16 => return card_payment(world, "pi_shop_2", Some(SHOP), (2_500, "usd")).await,
        25 => grant(STUDIO, 10_000, "Yearly loyalty credit", "loyalty", 30),
        _ => return Ok(()),
    };
    world.call("checkout", "deposits", deposit).await.map(drop)
}

async fn usage(world: &World, day: u32) -> Played {
    let jobs = ["Video render", "Image upscaling", "Storage", "Transcription"];
    let busy = if day % 7 < 5 { 2 } else { 1 };
    for (place, job) in (0..busy).zip(jobs.iter().cycle().skip(day as usize)) {
        let payment = usd(STUDIO, 240 + (day * 373 + place * 611) % 1_150, job);
        let metadata = json!({"job": format!("job-{}", 4_100 + day * 3 + place)});
        let payment = with(payment, "spenders", json!([format!("member:{}", 1 + day % 3)]));
        world.call("metering", "payments", with(payment, "metadata", metadata)).await?;
    }
    let payment = match day % 4 {
        0 if day > 3 => json!({"account": LAB, "amount": 14_000 + day * 250,
            "currency": "CREDIT/0", "description": "Batch inference"}),
        1 | 3 => usd(SHOP, 520 + day * 9, "Product photos"),
        2 if day % 8 == 6 => usd(TRIAL, 450, "Image upscaling"),
        2 => json!({"account": TOKYO, "amount": 18_400, "currency": "JPY",
            "description": "Video render"}),
        _ => return Ok(()),
    };
    world.call("metering", "payments", payment).await.map(drop)
}

async fn holds_and_splits(world: &World, day: u32) -> Played {
    if let 5 | 9 | 12 | 27 = day {
        let hold = usd(STUDIO, 2_500, "Overnight render, estimated");
        let hold = world.call("metering", "holds", hold).await?;
        let end = |how| format!("holds/{}/{how}", id_in(&hold));
        match day {
            5 => world.call("metering", &end("capture"), json!({"amount": 2_180})).await?,
            9 => world.call("metering", &end("release"), json!({})).await?,
            // One expires, and one is still open.
            _ => hold,
        };
    }
    if let 8 | 15 | 23 = day {
        let legs = json!([{"to": SELLER, "amount": 3_400},
            {"to": FEES, "amount": 600, "description": "Commission"}]);
        let split =
            json!({"from": STUDIO, "currency": "USD", "legs": legs, "description": "Font licence"});
        let split = world.call("checkout", "transfers", split).await?;
        if day == 15 {
            let refund = json!({"amount": 1_000, "description": "Ticket 790: one seat too many"});
            world.call("support", &format!("transfers/{}/refunds", id_in(&split)), refund).await?;
        }
    }
    Ok(())
}

/// An allowance that is overrun and then topped up, with a member who reaches a limit.
async fn monthly_plan(world: &World, day: u32) -> Played {
    let credits = |amount: u32, description: &str| {
        with(usd(AGENCY, amount, description), "currency", json!("CREDIT/0"))
    };
    let by_member =
        |amount| with(credits(amount, "Image generation"), "spenders", json!(["member:7"]));
    let (route, body) = match day {
        1 => {
            let price = json!({"amount": 1_200, "currency": "EUR", "tax": 200});
            let plan = json!({"amount": 5_000, "every": "week", "rollover": 1_000, "price": price});
            (format!("PUT accounts/{AGENCY}/allowances/plan"), plan)
        }
        2 => (format!("PUT accounts/{AGENCY}/limits/member:7"), json!({"day": 2_000})),
        3 | 10 | 24 => ("payments".to_owned(), by_member(1_800)),
        11 => ("payments".to_owned(), by_member(2_400)),
        18 => (
            "payments".to_owned(),
            with(credits(7_500, "Long training run"), "overdraw", json!(true)),
        ),
        19 => {
            let pack = with(credits(1_000, "Credit pack"), "grant", json!({"label": "pack"}));
            ("deposits".to_owned(), with(pack, "price", json!({"amount": 300, "currency": "EUR"})))
        }
        27 => {
            let stream =
                with(credits(400, "Streaming reply"), "expires_in", json!(7 * DAY.as_secs()));
            let hold = format!("holds/{}", id_in(&world.call("metering", "holds", stream).await?));
            world.call("metering", &format!("{hold}/extend"), json!({"amount": 600})).await?;
            (format!("{hold}/capture"), json!({"amount": 350, "final": false}))
        }
        _ => return Ok(()),
    };
    world.call("metering", &route, body).await.map(drop)
}

async fn payouts(world: &World, day: u32) -> Played {
    if let 14 | 24 = day {
        let payout = world.call("finance", "withdrawals", usd(SELLER, 3_000, "Payout")).await?;
        if day == 14 {
            let why = json!({"description": "The bank sent it back"});
            world.call("finance", &format!("withdrawals/{}/refunds", id_in(&payout)), why).await?;
        }
    }
    if day == 22 {
        let escrow =
            with(usd(STUDIO, 1_500, "Custom typeface, until delivered"), "cash_only", json!(true));
        let escrow = world.call("checkout", "holds", escrow).await?;
        let legs = json!({"legs": [{"to": SELLER, "amount": 1_200, "description": "Typeface"},
            {"to": SELLER, "amount": 300, "description": "Rush fee"}]});
        world.call("checkout", &format!("holds/{}/capture", id_in(&escrow)), legs).await?;
    }
    Ok(())
}

async fn support(world: &World, day: u32) -> Played {
    let change = |account: &str| format!("PATCH accounts/{}", account.replace('|', "%7C"));
    let (by, route, body) = match day {
        6 => {
            let why = "Team plan, as agreed";
            ("finance", change(STUDIO), json!({"overdraft_limit": 5_000, "description": why}))
        }
        11 => {
            let why = "Ticket 771: wants a warning";
            ("support", change(STUDIO), json!({"low_balance": 2_000, "description": why}))
        }
        13 => {
            let why = "Ticket 783: storage was billed twice";
            ("finance", "adjustments".to_owned(), usd(STUDIO, 840, why))
        }
        17 => {
            let limits =
                json!({"month": 20_000, "description": "Ticket 794: a budget for each seat"});
            ("finance", format!("PUT accounts/{STUDIO}/limits/member:*"), limits)
        }
        20 => {
            // The shop's application made up a new key for its retry, and so was charged twice.
            let order = with(usd(SHOP, 300, "Product photos"), "reference", json!("55123"));
            world.call("metering", "payments", order.clone()).await?;
            ("metering", "payments".to_owned(), order)
        }
        21 => {
            let why = "Ticket 806: card reported stolen";
            ("support", change(TRIAL), json!({"frozen": true, "description": why}))
        }
        26 => {
            let paid =
                world.call("metering", "payments", usd(STUDIO, 1_800, "Video render")).await?;
            let refund = json!({"amount": 600, "description": "Ticket 811: a third of it failed"});
            ("support", format!("payments/{}/refunds", id_in(&paid)), refund)
        }
        _ => return Ok(()),
    };
    world.call(by, &route, body).await.map(drop)
}

async fn trouble_with_cards(world: &World, day: u32) -> Played {
    let returned = |id: &str, payment: &str, amount: u32, status: &str| {
        json!({"id": id, "payment_intent": payment, "amount": amount, "currency": "usd",
            "status": status})
    };
    match day {
        18 => {
            let refund = returned("re_studio_1", "pi_studio_3", 2_000, "succeeded");
            world.webhook("refund.created", refund).await
        }
        22 => {
            let dispute = returned("dp_shop_1", "pi_shop_2", 2_500, "needs_response");
            world.webhook("charge.dispute.funds_withdrawn", dispute).await
        }
        // These are parked.
        23 => card_payment(world, "pi_in_yen", Some(SELLER), (5_000, "jpy")).await,
        24 => {
            world.webhook("refund.created", returned("re_old_1", "pi_old", 900, "succeeded")).await
        }
        25 => card_payment(world, "pi_misspelt", Some("corner-shpo"), (5_000, "usd")).await,
        26 => {
            card_payment(world, "pi_nameless", None, (1_500, "usd")).await?;
            world
                .webhook(
                    "refund.created",
                    returned("re_nameless_1", "pi_nameless", 500, "succeeded"),
                )
                .await
        }
        27 => card_payment(world, "pi_in_euros", Some(STUDIO), (8_000, "eur")).await,
        _ => Ok(()),
    }
}
