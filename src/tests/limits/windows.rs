//! When windows end.

use super::*;
use crate::testing::on_every_store;

on_every_store!(
    each_window_ends_by_the_calendar_and_the_total_never,
    a_hold_that_is_open_across_midnight_counts_on_both_days,
    a_refund_gives_back_only_to_the_windows_of_its_payment,
    a_day_ends_at_the_accounts_midnight_also_when_clocks_change,
    a_slow_clock_does_not_reopen_the_last_window,
    a_new_time_zone_resets_nothing,
);

impl Org {
    async fn resets_at(&self, window: &str) -> String {
        self.shown(MEMBER).await[window]["resets_at"].as_str().unwrap()[..19].to_owned()
    }

    async fn move_to(&self, zone: &str) {
        self.0.amend("org", json!({"time_zone": zone})).await.expect(200);
    }
}

async fn each_window_ends_by_the_calendar_and_the_total_never(app: TestApp) {
    let org = Org::new(&app).await;
    org.pay(&[MEMBER], 1).await.expect(201);
    for (window, end, used) in [
        ("day", "2026-12-26T00:00:00", [0, 0, 1, 1, 1]),
        ("week", "2026-12-28T00:00:00", [0, 0, 0, 2, 2]),
        ("month", "2027-01-01T00:00:00", [0, 0, 1, 0, 3]),
    ] {
        assert_eq!(org.resets_at(window).await, end);
        org.wait_until(end);
        assert_eq!(org.used(MEMBER).await, used);
        org.pay(&[MEMBER], 1).await.expect(201);
    }
    assert_eq!(org.shown(MEMBER).await["total"]["resets_at"], Value::Null);
    app.expect_clean_audit().await;
}

async fn a_hold_that_is_open_across_midnight_counts_on_both_days(app: TestApp) {
    let org = Org::limiting(&app, MEMBER, json!({"day": 100})).await;
    let hold = org.hold(&[MEMBER], 80).await.expect(201);
    org.pay(&[MEMBER], 20).await.expect(201);
    org.wait(1);
    org.expect_left_today(MEMBER, 20).await;

    org.on(&hold, "capture", json!({"amount": 70})).await.expect(201);
    assert_eq!(org.used(MEMBER).await, [0, 70, 90, 90, 90]);
    org.expect_left_today(MEMBER, 30).await;
}

async fn a_refund_gives_back_only_to_the_windows_of_its_payment(app: TestApp) {
    let org = Org::limiting(&app, MEMBER, json!({"day": 100})).await;
    let yesterdays = org.pay(&[MEMBER], 100).await.expect(201);
    org.wait(1);
    org.refund(&yesterdays, 10).await;
    org.pay(&[MEMBER], 60).await.expect(201);
    org.refund(&yesterdays, 20).await;
    assert_eq!(org.used(MEMBER).await, [0, 60, 130, 130, 130]);
    org.expect_left_today(MEMBER, 40).await;
}

async fn a_day_ends_at_the_accounts_midnight_also_when_clocks_change(app: TestApp) {
    let org = Org::limiting(&app, MEMBER, json!({"day": 100})).await;
    for (zone, start, end) in [
        ("Europe/Paris", "2027-03-27T23:00:00", "2027-03-28T22:00:00"),
        // Its clocks go from 24:00 to 01:00, so the day before has no midnight to end at.
        ("America/Santiago", "2027-09-04T04:00:00", "2027-09-05T04:00:00"),
        ("America/New_York", "2027-11-07T04:00:00", "2027-11-08T05:00:00"),
    ] {
        org.move_to(zone).await;
        org.wait_until(start);
        org.pay(&[MEMBER], 100).await.expect(201);
        assert_eq!(org.resets_at("day").await, end, "{zone}");
        org.wait_until(end);
        app.clock.set_back(Duration::from_secs(60));
        org.pay(&[MEMBER], 1).await.expect(402);
        org.wait_until(end);
        org.expect_left_today(MEMBER, 100).await;
    }
}

async fn a_slow_clock_does_not_reopen_the_last_window(app: TestApp) {
    let org = Org::limiting(&app, "member:*", json!({"day": 100})).await;
    org.wait_until("2026-12-26T00:01:00");
    org.pay(&[MEMBER], 100).await.expect(201);

    app.clock.set_back(Duration::from_secs(240));
    org.expect_left_today(MEMBER, 0).await;
    org.pay(&["member:8"], 60).await.expect(201);
    org.wait_until("2026-12-26T00:02:00");
    org.expect_left_today(MEMBER, 0).await;
    org.expect_left_today("member:8", 40).await;
}

async fn a_new_time_zone_resets_nothing(app: TestApp) {
    let org = Org::limiting(&app, MEMBER, json!({"day": 100})).await;
    org.wait_until("2026-12-31T01:00:00");
    org.pay(&[MEMBER], 100).await.expect(201);
    for (time, zone, end) in [
        // It is still the 30th there.
        ("2026-12-31T02:00:00", "Pacific/Pago_Pago", "2027-01-01T11:00:00"),
        ("2026-12-31T12:00:00", "Europe/Paris", "2026-12-31T23:00:00"),
        // It is January there already.
        ("2026-12-31T13:00:00", "Pacific/Kiritimati", "2026-12-31T23:00:00"),
    ] {
        org.wait_until(time);
        org.move_to(zone).await;
        assert_eq!([org.resets_at("day").await, org.resets_at("month").await], [end; 2], "{zone}");
        assert_eq!(org.used(MEMBER).await, [0, 100, 100, 100, 100], "{zone}");
        org.expect_left_today(MEMBER, 0).await;
    }

    org.wait_until("2026-12-31T23:00:00");
    assert_eq!(org.resets_at("day").await, "2027-01-01T10:00:00");
    assert_eq!(org.used(MEMBER).await, [0, 0, 100, 0, 100]);
}
