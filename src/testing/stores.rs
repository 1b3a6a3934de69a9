//! Runs one suite on every store.

/// Makes a test for each store from every `async fn name(app: TestApp)` that it is given.
macro_rules! on_every_store {
    ($($test:ident),+ $(,)?) => {
        mod on_dynamodb {
            $(#[tokio::test]
            async fn $test() {
                let store = $crate::testing::dynamodb::fresh_store().await;
                super::$test($crate::testing::TestApp::on(store)).await;
            })+
        }

        #[cfg(feature = "postgres")]
        mod on_postgres {
            $(#[tokio::test]
            #[ignore = "needs PostgreSQL: .ci/run postgres"]
            async fn $test() {
                super::$test($crate::testing::postgres::Schema::applied().await.app()).await;
            })+
        }
    };
}

pub(crate) use on_every_store;
