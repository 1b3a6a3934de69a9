//! One process's way to the destinations of outgoing events, where the faults of posts strike.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::sleep;

use super::link::Link;
use crate::outbox::{Courier, Undelivered};
use crate::providers::Draft;
use crate::settings::DestinationUrl;
use crate::simulation::history::{DESTINATIONS, Destination, Fault, Post, short};
use crate::simulation::world::World;

const FAULTS: [Fault; 9] = [
    Fault::PostRefused,
    Fault::PostRefused,
    Fault::PostReplyLost,
    Fault::PostReplyLost,
    Fault::PostSlow,
    Fault::PostStalled,
    Fault::CrashBeforePost,
    Fault::CrashAfterPost,
    Fault::FreezeInPost,
];

/// One process's courier. It crashes and freezes with the process's link to the store.
pub(super) struct Receiver {
    pub(super) world: Arc<World>,
    pub(super) link: Arc<Link>,
}

#[async_trait]
impl Courier for Receiver {
    async fn post(&self, url: &DestinationUrl, message: Draft) -> Result<(), Undelivered> {
        let Self { world, link } = self;
        let is_its = |it: &&Destination| url.origin == format!("https://{}", it.name);
        let (destination, sent_at) =
            (DESTINATIONS.iter().find(is_its).unwrap().name, world.true_time());
        let broken = || Err(Undelivered::because("no reply: connection reset"));
        link.thawed().await;
        if link.has_crashed() {
            return broken();
        }

        let is_struck = world.is_stormy() && world.percent(world.weather.percent_of_posts);
        let fault = world.pick(&FAULTS).filter(|_| is_struck);
        if let Some(fault) = fault {
            world.struck(fault, format!("{} to {destination}", short(&message.message_id)));
        }
        if fault == Some(Fault::CrashBeforePost) {
            link.kill();
            return broken();
        }
        let (headers, body) = (message.headers, message.body);
        let writes_before = world.history().writes.len();
        let post =
            Post { destination, headers, body, sent_at, writes_before, is_acknowledged: false };
        let index = world.enter_post(post);
        sleep(world.millis(1..=200)).await;
        match fault {
            Some(Fault::PostRefused) => {
                let retry_after = world.percent(30).then(|| Duration::from_secs(20));
                return Err(Undelivered { retry_after, ..Undelivered::because("answered 503") });
            }
            Some(Fault::PostReplyLost) => return broken(),
            Some(Fault::PostStalled) => pending().await,
            Some(Fault::PostSlow) => sleep(world.millis(1_000..=14_000)).await,
            Some(Fault::CrashAfterPost) => link.kill(),
            Some(Fault::FreezeInPost) => link.freeze(),
            _ => {}
        }
        if world.weather.is_dead(destination) {
            return Err(Undelivered::because("answered 404"));
        }
        link.thawed().await;
        world.acknowledge_post(index);
        Ok(())
    }
}
