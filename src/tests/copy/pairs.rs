//! Every pair of stores, on the ledger of a simulated history.

use std::sync::LazyLock;

use super::End;
use crate::simulation::Ledgers;

static HISTORY: LazyLock<Ledgers> =
    LazyLock::new(|| std::thread::spawn(Ledgers::of_a_busy_history).join().unwrap());

/// Puts the history's ledger in a store of each kind.
mod holding {
    use super::End;
    use crate::store::embedded::Engine;

    pub(super) async fn embedded(ledger: &Engine) -> End {
        End::on_engine(ledger.clone())
    }

    pub(super) async fn dynamodb(ledger: &Engine) -> End {
        End::on_engine(ledger.clone()).without_snapshots()
    }

    #[cfg(feature = "postgres")]
    pub(super) async fn postgres(ledger: &Engine) -> End {
        let end = End::postgres().await;
        End::on_engine(ledger.clone()).copy_to(&end).await;
        end
    }
}

/// Copies the ledger as the faults left it, and catches up with all that happened afterwards.
async fn a_history_arrives_whole_and_every_key_replays(midway: End, at_the_end: End, to: End) {
    let first = midway.copy_to(&to).await.written;
    let second = at_the_end.succeeding(&midway).copy_to(&to).await.written;
    assert!(first.added.records >= 20 && second.added.records > 0 && second.updated.accounts > 0);

    let before = to.contents().await;
    for (request, status, record) in HISTORY.outcomes() {
        let again = to.app.send(request).await.expect(status);
        assert!(again.is_replay(), "{record}");
        assert_eq!(again.body.get("payment").unwrap_or(&again.body), record);
    }
    assert!(HISTORY.outcomes().count() >= 20);
    assert_eq!(to.contents().await, before);
}

macro_rules! pairs {
    ($(#[$attribute:meta])? $name:ident: $from:ident, $to:ident) => {
        #[tokio::test]
        $(#[$attribute])?
        async fn $name() {
            let midway = holding::$from(&HISTORY.midway).await;
            let at_the_end = holding::$from(&HISTORY.at_the_end).await;
            a_history_arrives_whole_and_every_key_replays(midway, at_the_end, End::$to().await).await;
        }
    };
}

pairs!(from_embedded_to_embedded: embedded, embedded);
pairs!(from_embedded_to_dynamodb: embedded, dynamodb);
pairs!(from_dynamodb_to_embedded: dynamodb, embedded);
pairs!(from_dynamodb_to_dynamodb: dynamodb, dynamodb);

#[cfg(feature = "postgres")]
mod on_postgres {
    use super::*;

    macro_rules! with_postgres {
        ($($pair:tt)+) => { pairs!(#[ignore = "needs PostgreSQL: .ci/run postgres"] $($pair)+); };
    }

    with_postgres!(from_embedded_to_postgres: embedded, postgres);
    with_postgres!(from_dynamodb_to_postgres: dynamodb, postgres);
    with_postgres!(from_postgres_to_embedded: postgres, embedded);
    with_postgres!(from_postgres_to_dynamodb: postgres, dynamodb);
    with_postgres!(from_postgres_to_postgres: postgres, postgres);
}
