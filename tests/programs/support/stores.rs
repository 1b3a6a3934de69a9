//! Runs one suite of the programs on every store.

#[cfg(feature = "postgres")]
#[path = "../../../src/testing/postgres/schema.rs"]
mod schema;

#[cfg(feature = "postgres")]
pub(crate) use schema::Schema;

#[cfg(feature = "postgres")]
pub(crate) fn sandbox_on(url: &str) -> super::Sandbox {
    super::Sandbox::with_settings().with("PAYONCE_STORE", url)
}

/// Makes a test for each store from every `async fn name(sandbox: Sandbox)` that it is given.
/// The sandbox's store is empty until `payonce init`, and [`super::KEY`] may do everything.
macro_rules! on_every_store {
    ($($test:ident),+ $(,)?) => {
        mod on_embedded {
            $(#[tokio::test]
            async fn $test() {
                super::$test($crate::support::Sandbox::with_settings()).await;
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
