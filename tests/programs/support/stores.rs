//! Runs one suite of the programs on every store.

#[cfg(feature = "postgres")]
#[path = "../../../src/testing/postgres/schema.rs"]
mod schema;

#[cfg(feature = "postgres")]
pub(crate) use schema::Schema;

/// The built-in settings work only on the embedded store, so this names the same in a file.
#[cfg(feature = "postgres")]
pub(crate) fn sandbox_on(url: &str) -> super::Sandbox {
    let sandbox = super::Sandbox::new().with("PAYONCE_STORE", url);
    let settings = serde_json::json!({
        "api_key": super::DEV_KEY,
        "webhooks": {"demo": {
            "provider": "standard",
            "secrets": ["whsec_bG9jYWwtZGV2LXNlY3JldA=="],
            "allow": ["pay", "deposit"],
        }},
    });
    let file = sandbox.write("development.json", settings.to_string());
    sandbox.with("PAYONCE_SETTINGS", file.to_str().unwrap())
}

/// Makes a test for each store from every `async fn name(sandbox: Sandbox)` that it is given.
/// The sandbox's store is empty until `payonce init`, and [`super::DEV_KEY`] may do everything.
macro_rules! on_every_store {
    ($($test:ident),+ $(,)?) => {
        mod on_embedded {
            $(#[tokio::test]
            async fn $test() {
                super::$test($crate::support::Sandbox::new()).await;
            })+
        }

        #[cfg(feature = "postgres")]
        mod on_postgres {
            $(#[tokio::test]
            #[ignore = "needs PostgreSQL: .ci/run postgres"]
            async fn $test() {
                let schema = $crate::support::stores::Schema::empty().await;
                super::$test($crate::support::stores::sandbox_on(&schema.url)).await;
            })+
        }
    };
}

pub(crate) use on_every_store;
