//! What can go wrong, and how often it does in one history.

use std::ops::RangeInclusive;

use fastrand::Rng;

use crate::store::Limits;
use crate::store::dynamodb::LIMITS;

macro_rules! faults {
    ($($(#[$doc:meta])* $name:ident),+; $($(#[$real_doc:meta])* $real:ident),+ $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(super) enum Fault {
            $($(#[$doc])* $name,)+
            $($(#[$real_doc])* $real,)+
        }

        impl Fault {
            pub(super) const SIMULATED: &[Self] = &[$(Self::$name),+];
        }
    };
}

faults! {
    /// A call takes most of the time that it is allowed, and is answered.
    SlowCall,
    RequestLost,
    ReplyLost,
    /// A call lands after its sender has stopped waiting for it.
    LateRequest,
    /// A commit lands when its request has given up, and has answered.
    CommitAfterAnswer,
    /// A claim replaces one whose lease has lapsed.
    Takeover,
    Throttled,
    /// Throttling as the reason of one action in a cancelled transaction.
    ThrottledAction,
    TransactionConflict,
    /// A conflict or a throttle in the same cancellation as a failed condition.
    BusyBesideFailedCondition,
    CrashBeforeCall,
    CrashAfterCall,
    /// A crash after one transaction of a batch has landed, and before the next is sent.
    CrashWithinBatch,
    Freeze,
    /// An instance whose clock is at least a minute out.
    ClockSkew,
    RowVanished,
    /// A query's answer differs from what the table holds.
    StaleIndex,
    HangUp,
    /// A destination answers with an error.
    PostRefused,
    /// A destination gets an event, and the connection breaks before its reply.
    PostReplyLost,
    /// It takes most of the time that it is allowed, and accepts.
    PostSlow,
    /// It never answers.
    PostStalled,
    /// A sender dies when it has leased a delivery.
    CrashBeforePost,
    /// A sender dies when its post has been accepted, and before it can note that.
    CrashAfterPost,
    FreezeInPost;

    // The rest strike only real servers.
    Killed,
    /// A connection breaks when PostgreSQL has every write of a transaction, and is not told to commit.
    CutBeforeCommit,
    /// It has been told, and may still be working on it.
    CutDuringCommit,
    /// It has committed, and its answer is lost.
    CutAfterCommit,
    /// A server's connections stay open, and carry nothing from now on.
    SilentConnections,
    DatabaseCrash,
}

/// One history's conditions. Each seed leaves some faults out, since one fault can hide another.
#[derive(Clone, Debug)]
pub(super) struct Weather {
    /// What can strike a store call, each as often as it is listed.
    pub(super) on_calls: Vec<Fault>,
    pub(super) percent_of_calls: u32,
    pub(super) percent_of_posts: u32,
    /// One destination refuses every event, for good.
    pub(super) has_dead_destination: bool,
    /// How many send events at once while the faults last.
    pub(super) senders: usize,
    /// One way between an instance and the store.
    pub(super) latency_ms: RangeInclusive<u64>,
    /// How long a transaction holds its items.
    pub(super) transaction_ms: RangeInclusive<u64>,
    pub(super) longest_index_lag_ms: u64,
    pub(super) greatest_skew_ms: u64,
    /// This many instances commit in groups, as `payonce serve` does. The others are as Lambdas.
    pub(super) servers: usize,
    /// Mostly small, so that a few requests fill a server, and a short batch takes several commits.
    pub(super) limits: Limits,
    /// The records a second that one account's partition of the index takes.
    pub(super) index_rate: Option<u32>,
}

impl Weather {
    pub(super) fn draw(rng: &mut Rng) -> Self {
        let weights = [
            (Fault::SlowCall, 6),
            (Fault::RequestLost, 3),
            (Fault::ReplyLost, 4),
            (Fault::LateRequest, 5),
            (Fault::Throttled, 3),
            (Fault::CrashBeforeCall, 1),
            (Fault::CrashAfterCall, 1),
            (Fault::Freeze, 1),
            (Fault::RowVanished, 3),
        ];
        let places = [1, 4, LIMITS.requests][rng.usize(..3)];
        let chosen = weights.into_iter().filter(|_| rng.u8(..5) != 0);
        Self {
            on_calls: chosen.flat_map(|(fault, weight)| [fault].repeat(weight)).collect(),
            percent_of_calls: rng.u32(5..=30),
            percent_of_posts: rng.u32(20..=60),
            has_dead_destination: rng.bool(),
            senders: 2,
            latency_ms: 1..=rng.u64(2..=30),
            transaction_ms: 5..=rng.u64(10..=80),
            longest_index_lag_ms: rng.u64(500..=20_000),
            // Seconds of skew stretch a lease, and minutes of it void one.
            greatest_skew_ms: [0, 8_000, 240_000, 240_000][rng.usize(..4)],
            servers: rng.usize(..=3),
            limits: Limits {
                requests: places,
                waiting: [4, LIMITS.waiting][rng.usize(..2)],
                groups: [1, 2, LIMITS.groups][rng.usize(..3)],
                group_size: [2, 3, LIMITS.group_size][rng.usize(..3)],
                ..LIMITS
            },
            index_rate: None,
        }
    }
}
