//! `payonce init --sample`: four weeks of a small business, made up, and played through the real
//! API, inbox and sweep under a clock that is set back.

mod story;
mod world;

use tokio::runtime;
use tokio::task::spawn_blocking;
use tracing::subscriber::{NoSubscriber, with_default};

use self::world::World;
use super::{Failure, development};
use crate::service::Service;

pub(super) async fn fill(service: &Service) -> Result<(), Failure> {
    if !holds_only_demo(service).await? {
        return Err("this store holds more than the account `demo`, and sample records could \
            never be taken out again; pass another, as in --store embedded:sample"
            .into());
    }
    development::open_demo_account(service).await?;
    let world = World::new(service, story::DAYS)?;
    // The story's log lines would tell of failures that are made up. Logging is turned off for
    // one thread at a time, so all of the story's tasks run on one.
    let play = move || {
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        with_default(NoSubscriber::new(), || runtime.block_on(story::play(&world)))
    };
    spawn_blocking(play).await?
}

async fn holds_only_demo(service: &Service) -> Result<bool, Failure> {
    let accounts = service.accounts().page(2).await?.items;
    if accounts.iter().any(|account| account.id.as_str() != "demo")
        || !service.parked_events().page(1).await?.items.is_empty()
    {
        return Ok(false);
    }
    // A void belongs to no account.
    let mut records = service.records();
    while let Some(page) = records.next().await? {
        if page.iter().any(|record| record.entry.movement.is_none()) {
            return Ok(false);
        }
    }
    Ok(true)
}
