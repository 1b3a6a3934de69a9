//! Runs one suite of the programs on every store.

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
    };
}

pub(crate) use on_every_store;
