//! Values of `PAYONCE_STORE`.

use crate::app::StoreChoice;
use crate::store::Lists;
use crate::testing::postgres::{Schema, store_at};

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
        "postgres://app:hunter2@db.example/ledger?ssl=true&client_encoding=UTF-8",
        "postgres://app:hunter2@db.example/ledger?target_session_attrs=primary&keepalives_count=3",
        "postgres://app:hunter2%FF@db.example/ledger?fallback_application_name=shop",
    ] {
        assert_eq!(url.parse::<StoreChoice>().unwrap().to_string(), shown, "{url}");
    }
    let several = "postgres://app@[::1]:5433,db.example:5432/ledger";
    assert_eq!(several.parse::<StoreChoice>().unwrap().to_string(), several);
}

#[test]
fn the_host_and_the_port_may_each_be_in_the_query() {
    for (given, used) in [
        ("u@/db?host=other&port=6432", "u@other:6432/db"),
        ("u@a,b/db?port=6432", "u@a:6432,b:6432/db"),
        ("u@[::1]/db?port=6432", "u@[::1]:6432/db"),
        ("u@/db?host=a,b&port=1,", "u@a:1,b:5432/db"),
        ("u@:5433/db?host=/run/postgresql", "u@/run/postgresql:5433/db"),
        ("u@host/db?hostaddr=::1", "u@[::1]:5432/db"),
        (r"u@host/db?user=o'neil\&dbname=x'%20host='y", r"o'neil\@host:5432/x' host='y"),
    ] {
        let store: StoreChoice = format!("postgres://{given}").parse().unwrap();
        assert_eq!(store.to_string(), format!("postgres://{used}"));
    }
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
        ("postgres://db.example&password=hunter2", "with ?"),
        ("postgres://app:hunter2@a/ledger?host=b", "names its host twice"),
        ("postgres://app:hunter2@a/ledger?%68ost=b", "names its host twice"),
        ("postgres://app:hunter2@/ledger?host=a&host=b", "names its host twice"),
        ("postgres://app:hunter2@a?hostaddr=::1&hostaddr=::2", "names its hostaddr twice"),
        ("postgres://app:hunter2@a:5432/ledger?port=6432", "names its port twice"),
        ("postgres://app:hunter2@a,b:1/ledger?port=6432", "names its port twice"),
        ("postgres://app:hunter2@a/ledger?port=1&port=2", "names its port twice"),
        ("postgres://app:hunter2@a/ledger?port=1,2", "2 ports for 1 host(s)"),
        ("postgres://app:hunter2@a,b/ledger?hostaddr=::1", "one hostaddr for each host"),
        ("postgres://app:hunter2@/ledger?host=", "names no host"),
        ("postgres://app:hunter2@a,/ledger", "names no host"),
        ("postgres://app:hunter2@[::1/ledger", "`host`"),
        ("postgres://app:hunter2@db.example?sslmode&user=y", "check its port and parameters"),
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

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_keepalive_setting_of_zero_is_the_systems_default() {
    let schema = Schema::applied().await;
    let url = format!("{}&keepalives_count=0&keepalives_idle=0&keepalives_interval=0", schema.url);

    assert_eq!(store_at(&url).all_accounts(None, 1).await.unwrap().items, []);
}
