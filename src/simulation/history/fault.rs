//! What can go wrong.

macro_rules! faults {
    ($($(#[$doc:meta])* $name:ident),+; $($(#[$real_doc:meta])* $real:ident),+ $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum Fault {
            $($(#[$doc])* $name,)+
            $($(#[$real_doc])* $real,)+
        }

        impl Fault {
            pub(crate) const SIMULATED: &[Self] = &[$(Self::$name),+];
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
