//! What can go wrong. A few of these are not injected, and are only counted when others cause them.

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
    /// A call takes up to 0.7 s more, and is answered. On PostgreSQL, a relay holds a commit back for
    /// 0.3 to 1.5 s, with its locks taken.
    SlowCall,
    /// A call never lands. Its sender gets silence, a broken connection or a 500.
    RequestLost,
    /// A call lands, and its sender gets one of the same three.
    ReplyLost,
    /// A call lands up to 12 s late, when its sender may have given up, released the key or been
    /// replaced.
    LateRequest,
    /// A commit lands when its request has given up, and has answered.
    CommitAfterAnswer,
    /// A claim replaces one whose lease has lapsed.
    Takeover,
    /// A call is refused as a whole.
    Throttled,
    /// Throttling as the reason of one action in a cancelled transaction.
    ThrottledAction,
    /// A transaction holds its items for 5 to 80 ms. Another call that touches one is cancelled.
    TransactionConflict,
    /// A conflict or a throttle in the same cancellation as a failed condition.
    BusyBesideFailedCondition,
    /// An instance dies just before a store call. Its queue dies with it, and a new one starts.
    CrashBeforeCall,
    /// The same, just after the call has left.
    CrashAfterCall,
    /// A crash after one transaction of a batch has landed, and before the next is sent.
    CrashWithinBatch,
    /// For 5.5 to 12 s no call or reply leaves an instance, and then all do. Its timers keep running.
    /// A real server gets SIGSTOP, for 2.5 to 8 s.
    Freeze,
    /// Each instance's clock is out by up to 8 s or up to 4 minutes. A minute or more is counted.
    ClockSkew,
    /// A claim is deleted early.
    RowVanished,
    /// A query's answer differs from what the table holds, since each write reaches the indexes with
    /// its own delay, of up to 20 s.
    StaleIndex,
    /// A client leaves in the middle of its request.
    HangUp,
    /// A destination answers 503, with or without `Retry-After`.
    PostRefused,
    /// A destination gets an event, and the connection breaks before its reply.
    PostReplyLost,
    /// It takes up to 14 s, or up to 3 s for a real server, and accepts.
    PostSlow,
    /// It never answers.
    PostStalled,
    /// A sender dies when it has leased a delivery.
    CrashBeforePost,
    /// A sender dies when its post has been accepted, and before it can note that.
    CrashAfterPost,
    /// A sender freezes while its post is on its way.
    FreezeInPost;

    // The rest strike only real servers.
    /// SIGKILL, and a new process starts.
    Killed,
    /// A connection breaks when PostgreSQL has every write of a transaction, and is not told to commit.
    /// After any cut, all connections through that relay may fail for up to 2 s.
    CutBeforeCommit,
    /// It has been told, and may still be working on it.
    CutDuringCommit,
    /// It has committed, and its answer is lost.
    CutAfterCommit,
    /// The open connections of a server, or of the jobs, carry nothing more and are not closed.
    SilentConnections,
    /// `pg_ctl stop --mode immediate`, and it starts again with only what payonce made durable.
    DatabaseCrash,
}
