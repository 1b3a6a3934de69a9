//! The faults that strike the servers, their connections and their database.

use std::sync::Arc;

use tokio::task::spawn_blocking;
use tokio::time::sleep;

use super::{SERVERS, Servers};
use crate::simulation::history::Fault;
use crate::testing::postgres::{Cluster, Cut};

/// Each list strikes one fault at a time, and the three overlap.
const OF_SERVERS: &[Fault] = &[Fault::Killed, Fault::Killed, Fault::Freeze];
const OF_DATABASE: &[Fault] = &[Fault::DatabaseCrash];
const OF_CONNECTIONS: &[Fault] = &[
    Fault::CutBeforeCommit,
    Fault::CutDuringCommit,
    Fault::CutAfterCommit,
    Fault::SilentConnections,
];

/// Those above, and the faults of clients, statements and destinations.
pub(super) fn all() -> Vec<Fault> {
    let others = &[Fault::HangUp, Fault::SlowCall, Fault::PostRefused, Fault::PostSlow];
    [OF_SERVERS, OF_DATABASE, OF_CONNECTIONS, others].concat()
}

impl Servers {
    pub(super) async fn strike_until_calm(&self) {
        tokio::join!(
            self.take_turns(OF_SERVERS, SERVERS, 4_000),
            self.take_turns(OF_DATABASE, 1, 10_000),
            self.take_turns(OF_CONNECTIONS, self.relays.len(), 1_000),
        );
    }

    /// In turn and not by chance, so that a short history meets them all.
    async fn take_turns(&self, faults: &[Fault], targets: usize, longest_pause_ms: u64) {
        let world = &self.world;
        for &fault in faults.iter().cycle().skip(world.index(faults.len())) {
            sleep(world.millis(..longest_pause_ms)).await;
            // Just after the clients' beat, when their requests are running.
            sleep(world.until_next_second() + world.millis(..100)).await;
            if !world.is_stormy() {
                return;
            }
            // Most requests go to the first server.
            let instance = if world.percent(40) { 0 } else { world.index(targets) };
            self.strike(fault, instance).await;
        }
    }

    async fn strike(&self, fault: Fault, instance: usize) {
        let (world, relay) = (&self.world, &self.relays[instance]);
        let on_server = || world.struck(fault, format!("instance {instance}"));
        let cut = async |cut| {
            relay.cut(cut, world.percent(25));
            sleep(world.millis(500..=2_000)).await;
            // The server may have had nothing to commit.
            if relay.heal() {
                on_server();
            }
        };
        match fault {
            Fault::CutBeforeCommit => cut(Cut::Before).await,
            Fault::CutDuringCommit => cut(Cut::During).await,
            Fault::CutAfterCommit => cut(Cut::After).await,
            Fault::SilentConnections => {
                on_server();
                relay.silence_open_connections();
            }
            Fault::Killed => {
                on_server();
                self.kill(instance);
                self.start(instance).await;
            }
            Fault::Freeze => {
                on_server();
                self.signal(instance, "STOP");
                // On either side of a request's 4 s.
                sleep(world.millis(2_500..=8_000)).await;
                self.signal(instance, "CONT");
            }
            Fault::DatabaseCrash => {
                world.struck(fault, "it starts again");
                self.on_cluster(Cluster::crash).await;
                sleep(world.millis(..1_000)).await;
                self.on_cluster(Cluster::start).await;
            }
            other => panic!("{other:?} is not caused here"),
        }
    }

    async fn on_cluster(&self, command: fn(&Cluster)) {
        let cluster = Arc::clone(&self.cluster);
        spawn_blocking(move || command(&cluster)).await.unwrap();
    }
}
