//! Getting each event to each destination at least once.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::{DAY, HOUR, MINUTE, Sender, deliveries, events, one_event, parse, watched};
use crate::clock::Clock;
use crate::jobs::sweep::sweep;
use crate::outbox::{DeliveryReport, Round, deliver_for_ever, resend, resend_failed};
use crate::settings::LiveSettings;
use crate::testing::{Fault, Mood, Receiver, TestApp, on_every_store, usd};
use crate::tests::batches::{operation, settled};
use crate::tests::webhooks::support::signed;

on_every_store!(
    an_event_goes_once_to_each_destination_that_takes_its_type,
    it_is_signed_with_every_secret,
    a_failing_delivery_is_retried_for_three_days_and_can_then_be_resent,
    retry_after_is_honoured_up_to_a_day,
    a_sender_that_dies_before_noting_a_try_leaves_it_to_another,
    racing_senders_post_an_event_once,
    a_destination_that_is_added_later_gets_nothing_of_the_past,
    a_destination_that_is_removed_leaves_nothing_pending,
    events_that_waited_three_days_for_a_sender_fail_unsent_and_can_be_resent,
    events_are_deleted_after_thirty_days_unless_they_are_still_to_be_sent,
    old_events_that_are_pending_do_not_keep_later_ones_from_being_deleted,
);

fn delivery(destination: &str, status: &str, attempts: u32, last_error: Option<&str>) -> Value {
    json!({"destination": destination, "status": status, "attempts": attempts, "last_error": last_error})
}

async fn an_event_goes_once_to_each_destination_that_takes_its_type(app: TestApp) {
    let id = one_event(&app, "alice").await;
    let taking = |name, events: Value| {
        let mut destination = Receiver::destination(name);
        destination["events"] = events;
        destination
    };
    let sender = Sender::with(
        &app,
        json!({
            "all": Receiver::destination("all"),
            "balances": taking("balances", json!(["balance.*"])),
            "others": taking("others", json!(["balance.recovered", "grant.*"])),
        }),
    );

    assert_eq!(sender.send().await.delivered, 2);
    app.clock.advance(DAY);
    assert_eq!(sender.send().await.delivered, 0);

    let [post] = sender.receiver.take("all").try_into().ok().unwrap();
    let mut body: Value = serde_json::from_slice(&post.body).unwrap();
    body["id"] = post.headers["webhook-id"].to_str().unwrap().into();
    body["deliveries"] = json!(["all", "balances"].map(|to| delivery(to, "delivered", 1, None)));
    assert_eq!(events(&app).await, [body]);
    assert_eq!((sender.ids_at("balances"), sender.ids_at("others")), (vec![id], vec![]));
}

async fn it_is_signed_with_every_secret(app: TestApp) {
    let id = one_event(&app, "alice").await;
    let secrets = ["whsec_b2xk", "whsec_bmV3"];
    let sender = Sender::with(&app, json!({"app": {"url": "https://app", "secrets": secrets}}));

    sender.send().await;

    let [post] = sender.receiver.take("app").try_into().ok().unwrap();
    let by = |secret| {
        signed(&json!({"provider": "standard", "secrets": [secret]}), &id, &post.body, post.now)
    };
    let expected =
        secrets.map(|secret| by(secret).headers["webhook-signature"].to_str().unwrap().to_owned());
    assert_eq!(post.headers["webhook-signature"], expected.join(" "));
    assert_eq!(post.headers["webhook-timestamp"], post.now.seconds().to_string());
    assert_eq!(post.headers["content-type"], "application/json");
}

/// How long until the event is due, after which the clock is moved there.
async fn wait_for(app: &TestApp, id: &str) -> Option<Duration> {
    let due = app.service.event(id.parse().unwrap()).await.unwrap()?.due_at()?;
    let wait = due.since(app.clock.now());
    app.clock.advance(wait);
    Some(wait)
}

async fn a_failing_delivery_is_retried_for_three_days_and_can_then_be_resent(app: TestApp) {
    let id = one_event(&app, "alice").await;
    let sender = Sender::to(&app, &["app", "broken"]);
    sender.receiver.set("broken", Mood::Refuses);

    let minutes = [0, 5, 30, 120, 300, 600, 840, 1_200, 1_440];
    for usual in minutes.map(|minutes| (minutes * MINUTE).max(Duration::from_secs(5))) {
        assert_eq!(sender.send().await.postponed, 1);
        let wait = wait_for(&app, &id).await.unwrap();
        // The test's own time has passed meanwhile.
        assert!(usual.saturating_sub(MINUTE) <= wait && wait <= usual * 11 / 10, "{wait:?}");
    }
    assert_eq!(sender.send().await.failed, 1);
    assert_eq!(wait_for(&app, &id).await, None);
    assert_eq!(sender.ids_at("broken"), [id.as_str(); 10]);
    let delivered = delivery("app", "delivered", 1, None);
    assert_eq!(
        deliveries(&app, &id).await,
        json!([delivered, delivery("broken", "failed", 10, Some("answered 500"))])
    );

    assert_eq!(resend_failed(&app.service, id.parse().unwrap()).await, Ok(true));
    assert_eq!(sender.send().await.postponed, 1);
    assert!(wait_for(&app, &id).await.unwrap() < MINUTE);
    sender.receiver.set("broken", Mood::Accepts);
    sender.send().await;
    assert_eq!(
        deliveries(&app, &id).await,
        json!([delivered, delivery("broken", "delivered", 12, None)])
    );
}

async fn retry_after_is_honoured_up_to_a_day(app: TestApp) {
    let id = one_event(&app, "alice").await;
    let sender = Sender::to(&app, &["app"]);

    for (asked, least) in [(HOUR, HOUR), (Duration::MAX, DAY)] {
        sender.receiver.set("app", Mood::AsksToWait(asked));
        assert_eq!(sender.send().await.postponed, 1);
        let wait = wait_for(&app, &id).await.unwrap();
        assert!(least - MINUTE <= wait && wait <= least * 11 / 10, "{wait:?}");
    }
}

async fn a_sender_that_dies_before_noting_a_try_leaves_it_to_another(app: TestApp) {
    let id = one_event(&app, "alice").await;
    let (dying, next) = (Sender::to(&app, &["app"]), Sender::to(&app, &["app"]));
    dying.receiver.set("app", Mood::Hangs);
    let round = dying.start().await;
    tokio::task::yield_now().await;
    drop(round);

    assert_eq!(next.send().await.delivered, 0);
    app.clock.advance(MINUTE / 2);
    assert_eq!(next.send().await.delivered, 1);

    assert_eq!([dying.ids_at("app"), next.ids_at("app")], [[id.as_str()]; 2]);
    assert_eq!(deliveries(&app, &id).await, json!([delivery("app", "delivered", 2, None)]));
}

async fn racing_senders_post_an_event_once(app: TestApp) {
    for account in ["alice", "bob", "carol"] {
        one_event(&app, account).await;
    }
    let senders = [(); 3].map(|()| Sender::to(&app, &["app", "mail"]));

    futures_util::future::join_all(senders.iter().map(Sender::send)).await;

    for destination in ["app", "mail"] {
        assert_eq!(senders.iter().flat_map(|sender| sender.ids_at(destination)).count(), 3);
    }
    assert_eq!(app.list("/api/events?delivery=pending").await, [""; 0]);
}

async fn a_destination_that_is_added_later_gets_nothing_of_the_past(app: TestApp) {
    one_event(&app, "nowhere").await;
    Sender::to(&app, &[]).send().await;
    let pending = one_event(&app, "pending").await;
    let before = Sender::to(&app, &["app"]);
    before.receiver.set("app", Mood::Refuses);
    before.send().await;
    app.clock.advance(HOUR);

    let (after, fresh) = (Sender::to(&app, &["app", "new"]), one_event(&app, "fresh").await);
    after.send().await;

    assert_eq!(after.ids_at("new"), [fresh]);
    assert!(after.ids_at("app").contains(&pending));
}

async fn a_destination_that_is_removed_leaves_nothing_pending(app: TestApp) {
    let id = one_event(&app, "alice").await;
    let (before, after) = (Sender::to(&app, &["old"]), Sender::to(&app, &[]));
    before.receiver.set("old", Mood::Refuses);
    before.send().await;

    // So soon, it may be this sender's settings that are out of date.
    app.clock.advance(Duration::from_secs(6));
    assert_eq!(after.send().await.failed, 0);
    app.clock.advance(MINUTE);
    assert_eq!(after.send().await.failed, 1);

    let why = Some("the destination is no longer in the settings");
    assert_eq!(deliveries(&app, &id).await, json!([delivery("old", "failed", 1, why)]));
    assert_eq!(app.service.due_events().collect().await.unwrap(), []);
}

async fn events_that_waited_three_days_for_a_sender_fail_unsent_and_can_be_resent(app: TestApp) {
    let [stale, resent] = [one_event(&app, "stale").await, one_event(&app, "resent").await];
    app.clock.advance(HOUR);
    let recent = one_event(&app, "recent").await;
    app.clock.advance(3 * DAY - HOUR);
    sweep(&app.service).await;
    resend(&app.service, resent.parse().unwrap()).await.unwrap();

    let sender = Sender::to(&app, &["app"]);
    assert_eq!(sender.send().await.failed, 1);

    assert_eq!(BTreeSet::from_iter(sender.ids_at("app")), [recent, resent].into());
    let why = Some("not sent: no sender saw it within three days");
    assert_eq!(deliveries(&app, &stale).await, json!([delivery("app", "failed", 0, why)]));
    assert_eq!(resend_failed(&app.service, stale.parse().unwrap()).await, Ok(true));
    sender.send().await;
    assert_eq!(sender.ids_at("app"), [stale]);
}

async fn events_are_deleted_after_thirty_days_unless_they_are_still_to_be_sent(app: TestApp) {
    let resent = one_event(&app, "resent").await;
    swing(&app, 40).await;
    Sender::to(&app, &["app"]).send().await;
    let unsent = one_event(&app, "unsent").await;

    app.clock.advance(30 * DAY - HOUR);
    assert_eq!(sweep(&app.service).await.outgoing_deleted, 0);
    resend(&app.service, resent.parse().unwrap()).await.unwrap();
    app.clock.advance(HOUR);
    // Its count is not compared: a slow engine deletes some in a call that then times out.
    sweep(&app.service).await;

    let kept = events(&app).await;
    let kept = BTreeSet::from_iter(kept.iter().map(|event| event["id"].as_str().unwrap()));
    assert_eq!(kept, [&*unsent, &*resent].into());
}

async fn old_events_that_are_pending_do_not_keep_later_ones_from_being_deleted(app: TestApp) {
    swing(&app, 40).await;
    let sender = Sender::to(&app, &["app"]);
    sender.receiver.set("app", Mood::AsksToWait(DAY));
    sender.send().await;
    app.clock.advance(HOUR);
    one_event(&app, "delivered").await;
    Sender::to(&app, &["app"]).send().await;

    app.clock.advance(30 * DAY);

    assert_eq!(sweep(&app.service).await.outgoing_deleted, 1);
    assert_eq!(events(&app).await.len(), 40);
}

/// Makes this many events.
async fn swing(app: &TestApp, count: usize) {
    watched(app, "swings", 1, 0).await;
    let swing =
        |n: usize| operation(["withdrawal", "deposit"][n % 2], &n.to_string(), usd("swings", 1));
    settled(app, &Vec::from_iter((0..count).map(swing))).await;
    // A batch stamps its records a tick apart, which a paused clock would never catch up with.
    app.clock.advance(Duration::from_millis(1));
}

#[tokio::test(start_paused = true)]
async fn a_destination_that_hangs_delays_no_other_and_is_given_fifteen_seconds() {
    let (app, _) = TestApp::tapped().await;
    swing(&app, 40).await;
    let sender = Sender::to(&app, &["dead", "well"]);
    sender.receiver.set("dead", Mood::Hangs);

    let started = Instant::now();
    let round = sender.start().await;
    sleep(Duration::from_millis(1)).await;
    assert_eq!((sender.ids_at("well").len(), sender.ids_at("dead").len()), (40, 16));

    let report = round.finish().await;
    assert_eq!((report.delivered, report.postponed, started.elapsed().as_secs()), (40, 40, 30));
    let events = events(&app).await;
    let timed_out =
        events.iter().filter(|it| it["deliveries"][0]["last_error"] == "no reply within 15 s");
    assert_eq!(timed_out.count(), 32);
}

async fn expect_each_delivered_at_the_first_try(app: &TestApp, count: usize) {
    let all = Vec::from_iter(events(app).await.into_iter().map(|mut it| it["deliveries"].take()));
    assert_eq!(all, vec![json!([delivery("app", "delivered", 1, None)]); count]);
}

#[tokio::test(start_paused = true)]
async fn a_server_drains_a_backlog_at_its_destination_s_pace_and_counts_no_wait_as_a_try() {
    let (app, _) = TestApp::tapped().await;
    swing(&app, 160).await;
    let sender = Sender::to(&app, &["app"]);
    sender.receiver.set("app", Mood::AcceptsAfter(Duration::from_secs(12)));
    let settings =
        LiveSettings::fixed(parse(json!({"app": Receiver::destination("app")})).unwrap());

    tokio::spawn(deliver_for_ever(sender.outbox.clone(), settings));
    sleep(Duration::from_secs(160 / 16 * 12 + 1)).await;

    assert_eq!(sender.ids_at("app").len(), 160);
    expect_each_delivered_at_the_first_try(&app, 160).await;
}

#[tokio::test(start_paused = true)]
async fn a_sweep_sends_what_it_has_time_for_and_leaves_the_rest_of_a_backlog_untried() {
    let (app, _) = TestApp::tapped().await;
    swing(&app, 160).await;
    let sender = Sender::to(&app, &["app"]);
    sender.receiver.set("app", Mood::AcceptsAfter(Duration::from_secs(6)));

    // A lane's 116 take 48 s, which leaves time to start 16 more twice.
    let report = Round::new(&sender.outbox).finish_all_due(&sender.settings).await;
    assert_eq!(report, DeliveryReport { delivered: 148, unfinished: true, ..Default::default() });
    assert_eq!(sender.send().await, DeliveryReport { delivered: 12, ..Default::default() });

    expect_each_delivered_at_the_first_try(&app, 160).await;
}

#[tokio::test(start_paused = true)]
async fn the_backlog_of_a_destination_that_hangs_backs_off_and_ends_as_failed() {
    let (app, _) = TestApp::tapped().await;
    swing(&app, 80).await;
    let sender = Sender::to(&app, &["dead"]);
    sender.receiver.set("dead", Mood::Hangs);

    for _ in 0..2 {
        assert_eq!(sender.send().await, DeliveryReport { postponed: 80, ..Default::default() });
        assert_eq!(sender.ids_at("dead").len(), 32);
        app.clock.advance(MINUTE);
    }
    assert_eq!(sender.send().await, DeliveryReport::default());
    app.clock.advance(3 * DAY);
    assert_eq!(sender.send().await, DeliveryReport { failed: 80, ..Default::default() });
}

#[tokio::test(start_paused = true)]
async fn the_stream_s_rounds_leave_a_slow_destination_to_the_sweep() {
    let (app, _) = TestApp::tapped().await;
    let sender = Sender::to(&app, &["dead", "well"]);
    sender.receiver.set("dead", Mood::Hangs);

    for (account, seconds) in [("alice", 15), ("bob", 0)] {
        let (id, started) = (one_event(&app, account).await, Instant::now());
        let mut round = Round::new(&sender.outbox).skipping_slow_destinations();
        round.start(vec![id.parse().unwrap()], &sender.settings).await;
        assert_eq!((round.finish().await.delivered, started.elapsed().as_secs()), (1, seconds));
    }

    sender.receiver.set("dead", Mood::Accepts);
    app.clock.advance(MINUTE);
    assert_eq!(sender.send().await.delivered, 2);
}

#[tokio::test(start_paused = true)]
async fn a_lease_whose_reply_is_lost_is_still_used() {
    let (app, tap) = TestApp::tapped().await;
    let id = one_event(&app, "alice").await;

    tap.once("UpdateItem", Fault::LoseReply);
    assert_eq!(Sender::to(&app, &["app"]).send().await.delivered, 1);

    assert_eq!(deliveries(&app, &id).await, json!([delivery("app", "delivered", 1, None)]));
}

#[tokio::test(start_paused = true)]
async fn a_server_sends_its_own_events_at_once_and_retries_after_five_seconds() {
    let (app, _) = TestApp::tapped().await;
    let sender = Sender::to(&app, &["app"]);
    let settings =
        LiveSettings::fixed(parse(json!({"app": Receiver::destination("app")})).unwrap());
    tokio::spawn(deliver_for_ever(sender.outbox.clone(), settings));
    sleep(Duration::from_millis(100)).await;
    sender.receiver.set("app", Mood::Refuses);

    let id = one_event(&app, "alice").await;

    for (millis, posts) in [(1, 1), (4_900, 0), (2_000, 1)] {
        sleep(Duration::from_millis(millis)).await;
        assert_eq!(sender.ids_at("app"), vec![id.clone(); posts]);
    }
}
