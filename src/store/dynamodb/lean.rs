//! Turns off the SDK's telemetry headers, which it would otherwise build and sign for every call.
//! They report its features and its retries, and its retries are off.

use aws_runtime::invocation_id::InvocationIdInterceptor;
use aws_runtime::request_info::RequestInfoInterceptor;
use aws_runtime::user_agent::UserAgentInterceptor;
use aws_sdk_dynamodb::config::interceptors::{
    BeforeSerializationInterceptorContextRef, BeforeTransmitInterceptorContextMut,
};
use aws_sdk_dynamodb::config::{ConfigBag, Intercept, RuntimeComponents};
use aws_sdk_dynamodb::error::BoxError;
use aws_smithy_runtime_api::client::interceptors::disable_interceptor;

const USER_AGENT: &str = concat!("payonce/", env!("CARGO_PKG_VERSION"));

#[derive(Debug)]
pub(super) struct LeanHeaders;

impl Intercept for LeanHeaders {
    fn name(&self) -> &'static str {
        "LeanHeaders"
    }

    fn read_before_execution(
        &self,
        _: &BeforeSerializationInterceptorContextRef<'_>,
        config: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        config
            .interceptor_state()
            .store_put(disable_interceptor::<InvocationIdInterceptor>(self.name()))
            .store_put(disable_interceptor::<RequestInfoInterceptor>(self.name()))
            .store_put(disable_interceptor::<UserAgentInterceptor>(self.name()));
        Ok(())
    }

    fn modify_before_transmit(
        &self,
        call: &mut BeforeTransmitInterceptorContextMut<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        call.request_mut().headers_mut().try_insert("user-agent", USER_AGENT)?;
        Ok(())
    }
}
