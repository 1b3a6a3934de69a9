//! Where the settings are kept.

use std::path::PathBuf;
use std::time::Duration;

use aws_sdk_secretsmanager::config::retry::RetryConfig;
use aws_sdk_secretsmanager::config::timeout::TimeoutConfig;
use aws_sdk_secretsmanager::config::{Builder, Region};
use aws_sdk_secretsmanager::error::{ProvideErrorMetadata, SdkError};

use super::Settings;
use super::credentials::Document;
use crate::input::Invalid;

const JSON_VARIABLE: &str = "PAYONCE_SETTINGS_JSON";

/// Not `Debug`, since it can hold the settings themselves.
#[derive(Clone)]
pub(crate) enum Origin {
    Variable(Vec<u8>),
    File(PathBuf),
    Secret { client: aws_sdk_secretsmanager::Client, arn: String },
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum SettingsError {
    #[error("cannot read the settings from {origin}: {cause}; check PAYONCE_SETTINGS (--settings)")]
    Unreadable { origin: String, cause: String },
    #[error("the settings in {origin} are not valid: {cause}")]
    Invalid { origin: String, cause: Invalid },
    #[error(
        "PAYONCE_SETTINGS (--settings) takes a file's path or a secret's ARN, and not JSON; \
         put that in {JSON_VARIABLE}"
    )]
    Inline,
    #[error("both {JSON_VARIABLE} and PAYONCE_SETTINGS (--settings) are set; unset one of them")]
    TwoOrigins,
}

impl Origin {
    /// It has no flag, because other users of a machine can see a command's arguments.
    pub(crate) fn variable() -> Option<Self> {
        std::env::var_os(JSON_VARIABLE).map(|text| Self::Variable(text.into_encoded_bytes()))
    }

    pub(crate) fn is_secret(location: &str) -> bool {
        location.starts_with("arn:")
    }

    pub(crate) fn secret(aws: &aws_config::SdkConfig, arn: &str) -> Self {
        let retries = RetryConfig::standard().with_initial_backoff(Duration::from_millis(50));
        // Only its own region knows a secret: arn:PARTITION:secretsmanager:REGION:…
        let region = arn.split(':').nth(3).map(|region| Region::new(region.to_owned()));
        let config = Builder::from(aws).retry_config(retries).region(region);
        let client = aws_sdk_secretsmanager::Client::from_conf(config.build());
        Self::Secret { client, arn: arn.to_owned() }
    }

    pub(super) fn parse(&self, text: &[u8]) -> Result<(Settings, Document), SettingsError> {
        let parsed = Settings::parse(text).and_then(|it| Ok((it, Document::parse(text)?)));
        parsed.map_err(|cause| SettingsError::Invalid { origin: self.name(), cause })
    }

    pub(super) async fn document(&self, within: Duration) -> Result<Vec<u8>, SettingsError> {
        // Every other error names the origin, which here would be the keys themselves.
        if self.name().contains('{') {
            return Err(SettingsError::Inline);
        }
        let read = tokio::time::timeout(within, self.read(within)).await;
        read.unwrap_or_else(|_| Err(format!("no answer within {within:?}")))
            .map_err(|cause| SettingsError::Unreadable { origin: self.name(), cause })
    }

    async fn read(&self, within: Duration) -> Result<Vec<u8>, String> {
        match self {
            Self::Variable(text) => Ok(text.clone()),
            Self::File(path) => tokio::fs::read(path).await.map_err(|error| error.to_string()),
            Self::Secret { client, arn } => {
                // Leaves time for a second attempt, since a connection can die while idle.
                let timeouts = TimeoutConfig::builder().operation_attempt_timeout(within / 2);
                let config = Builder::default().timeout_config(timeouts.build());
                let get = client.get_secret_value().secret_id(arn);
                match get.customize().config_override(config).send().await {
                    Ok(reply) => reply
                        .secret_string
                        .map(String::into_bytes)
                        .ok_or("it is not text".to_owned()),
                    // Only the code: the SDK's full account of an error can quote the reply.
                    Err(SdkError::ServiceError(reply)) => {
                        Err(reply.err().code().unwrap_or("an unreadable reply").to_owned())
                    }
                    Err(error) => {
                        Err(format!("{error}; check the credentials, region and network"))
                    }
                }
            }
        }
    }

    fn name(&self) -> String {
        match self {
            Self::Variable(_) => JSON_VARIABLE.to_owned(),
            Self::File(path) => path.display().to_string(),
            Self::Secret { arn, .. } => arn.clone(),
        }
    }
}
