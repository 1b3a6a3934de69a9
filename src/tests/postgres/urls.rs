//! Values of `PAYONCE_STORE`. Nothing here connects.

use crate::app::StoreChoice;

#[test]
fn urls_as_hosted_databases_print_them_are_accepted_and_shown_without_the_password() {
    let shown = "postgres://app@db.example:5432/ledger";
    for url in [
        "postgres://app:hunter2@db.example/ledger",
        "postgresql://app:hunter2@db.example:5432/ledger?sslmode=require&channel_binding=require",
        "postgres://app:hunter2@db.example/ledger?sslmode=verify-full&sslrootcert=/rds%20ca.pem",
        "postgres://app:hunter2@db.example/ledger?sslmode=verify-ca&sslrootcert=ca.pem",
        "postgres://app:hunter2@db.example/ledger?sslrootcert=system&gssencmode=disable",
        "postgres://app:hunter2@db.example/ledger?pgbouncer=true&supa=base-pooler.x&pool_size=4",
        "postgres://app:hunter2%40%2F#:&@db.example/ledger?options=endpoint%3Dep-1",
        "postgres://db.example/ledger?user=app&password=hunter2",
    ] {
        assert_eq!(url.parse::<StoreChoice>().unwrap().to_string(), shown, "{url}");
    }
    let several = "postgres://app@[::1]:5433,db.example:5432/ledger";
    assert_eq!(several.parse::<StoreChoice>().unwrap().to_string(), several);
}

#[test]
fn a_bad_url_is_refused_with_its_cause_and_without_its_password() {
    for (url, cause) in [
        ("postgres://app:x@hunter2@db.example/ledger", "write @ as %40"),
        ("postgres://app:1/hunter2@db.example/ledger", "write @ as %40"),
        ("postgres://db.example/ledger?password=x@hunter2", "write @ as %40"),
        ("postgres://db.example/ledger?password=x&hunter2=y", "write & as %26"),
        ("postgres://db.example/ledger&password=hunter2", "with ?"),
        ("postgres://db.example/ledger?user=app;password=hunter2", "with &"),
        ("postgres://app:hunter2/ledger", "`port`"),
        ("postgres://app:hunter2@/ledger", "names no host"),
        ("postgres://app:hunter2@db.example?sslmode=strict", "sslmode that must be one of"),
        ("postgres://app:hunter2@db.example?sslmod=require", "unknown option `sslmod`"),
        ("postgres://app:hunter2@db.example?sslmode=verify-ca", "use sslmode=verify-full"),
        ("postgres://app:hunter2@db.example?sslcert=me.pem", "both sslcert and sslkey"),
        ("postgres://app:hunter2@db.example?pool_size=0", "pool_size"),
        ("mysql://app:hunter2@db.example", "a `postgres://` URL"),
    ] {
        let error = url.parse::<StoreChoice>().err().unwrap().to_string();
        assert!(error.contains(cause) && !error.contains("hunter2"), "{url}: {error}");
    }
}
