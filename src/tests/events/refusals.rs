//! What a destination's refusals say beyond "try again".

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use super::{DAY, Sender, deliveries, one_event};
use crate::settings::Settings;
use crate::testing::{Mood, TestApp};

#[tokio::test(start_paused = true)]
async fn an_event_that_is_answered_410_gets_no_more_tries() {
    let (app, _) = TestApp::tapped().await;
    let (id, sender) = (one_event(&app, "alice").await, Sender::to(&app, &["app"]));
    sender.receiver.set("app", Mood::Answers(410));

    assert_eq!(sender.send().await.failed, 1);
    app.clock.advance(DAY);
    sender.send().await;

    assert_eq!(
        (sender.ids_at("app").len(), &deliveries(&app, &id).await[0]["status"]),
        (1, &"failed".into())
    );
}

#[tokio::test(start_paused = true)]
async fn an_overloaded_destination_gets_fewer_posts_at_once_until_it_recovers() {
    for (status, at_once) in [(429, 1), (502, 1), (504, 1), (500, 16)] {
        let (app, _) = TestApp::tapped().await;
        let sender = Sender::to(&app, &["app"]);
        let posts_at_once = async |round: u32| {
            for number in 0..20 {
                one_event(&app, &format!("a{round}-{number}")).await;
            }
            sender.ids_at("app");
            let started = sender.start().await;
            sleep(Duration::from_millis(500)).await;
            let posts = sender.ids_at("app").len();
            started.finish().await;
            posts
        };
        sender.receiver.set("app", Mood::Answers(status));
        assert_eq!(posts_at_once(0).await, 16);

        sender.receiver.set("app", Mood::AcceptsAfter(Duration::from_secs(1)));
        assert_eq!(posts_at_once(1).await, at_once, "{status}");
        assert!(posts_at_once(2).await > 4, "{status}");
    }
}

#[tokio::test(start_paused = true)]
async fn no_event_is_routed_while_a_mistake_in_the_settings_hides_a_destination() {
    let (app, _) = TestApp::tapped().await;
    let (id, mended) = (one_event(&app, "alice").await, Sender::to(&app, &["app"]));
    let broken = Sender::to(&app, &[]);
    let settings =
        Settings { lacks_a_destination: true, ..Arc::into_inner(broken.settings).unwrap() };

    Sender { settings: settings.into(), ..broken }.send().await;
    mended.send().await;

    assert_eq!(mended.ids_at("app"), [id]);
}
