//! TLS to the server, with the meanings that libpq gives to `sslmode` and `sslrootcert`.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{
    WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::input::{Invalid, one_of};
use crate::store::StoreError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "kebab-case", parse_err_ty = Invalid, parse_err_fn = one_of::<Self>)]
pub(crate) enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

/// The URL's TLS parameters.
#[derive(Clone, Default)]
pub(super) struct Tls {
    pub(super) mode: Option<Mode>,
    pub(super) roots: Option<PathBuf>,
    pub(super) certificate: Option<PathBuf>,
    pub(super) key: Option<PathBuf>,
}

impl Tls {
    fn root_file(&self) -> Option<&Path> {
        self.roots.as_deref().filter(|roots| *roots != Path::new("system"))
    }

    fn mode(&self) -> Mode {
        self.mode.unwrap_or(Mode::VerifyFull)
    }

    /// Whether to ask for TLS and whether to insist, or why the parameters do not go together.
    pub(super) fn negotiation(&self) -> Result<SslMode, Invalid> {
        if self.certificate.is_some() != self.key.is_some() {
            return Err(Invalid::new("needs both sslcert and sslkey, or neither"));
        }
        let checks_roots = self.roots.is_some() || self.mode() == Mode::VerifyCa;
        match self.mode() {
            Mode::Disable => Ok(SslMode::Disable),
            Mode::VerifyFull => Ok(SslMode::Require),
            // Anyone can get a certificate from a public authority, for some name.
            _ if checks_roots && self.root_file().is_none() => Err(Invalid::new(
                "would trust the system's roots for any name; use sslmode=verify-full, or name a \
                 file in sslrootcert",
            )),
            Mode::Allow | Mode::Prefer => Ok(SslMode::Prefer),
            Mode::Require | Mode::VerifyCa => Ok(SslMode::Require),
        }
    }

    pub(super) fn connector(&self) -> Result<MakeRustlsConnect, StoreError> {
        let provider = Arc::new(aws_lc_rs::default_provider());
        let verifier = Verifier {
            roots: self.trusted_roots()?,
            checks_name: self.mode() == Mode::VerifyFull,
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(unusable("TLS"))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match self.certificate.as_ref().zip(self.key.as_ref()) {
            Some((certificate, key)) => {
                let key = PrivateKeyDer::from_pem_file(key).map_err(unusable("sslkey"))?;
                let chain = certificates("sslcert", certificate)?;
                builder.with_client_auth_cert(chain, key).map_err(unusable("sslcert"))?
            }
            None => builder.with_no_client_auth(),
        };
        // `sslnegotiation=direct` requires it.
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(MakeRustlsConnect::new(config))
    }

    fn trusted_roots(&self) -> Result<Option<RootCertStore>, StoreError> {
        let found = match (self.mode(), self.root_file()) {
            (Mode::Disable, _) => return Ok(None),
            (_, Some(file)) => certificates("sslrootcert", file)?,
            (Mode::VerifyFull, None) => rustls_native_certs::load_native_certs().certs,
            (_, None) => return Ok(None),
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(found);
        if roots.is_empty() {
            let cause = "found no root certificate; name a PEM file that holds one in sslrootcert";
            return Err(StoreError::Fatal(cause.to_owned()));
        }
        Ok(Some(roots))
    }
}

fn certificates(parameter: &str, file: &Path) -> Result<Vec<CertificateDer<'static>>, StoreError> {
    CertificateDer::pem_file_iter(file).and_then(Iterator::collect).map_err(unusable(parameter))
}

fn unusable<E: Display>(what: &str) -> impl Fn(E) -> StoreError {
    move |cause| StoreError::Fatal(format!("cannot use the store's {what}: {cause}"))
}

/// rustls's own checks, of which the weaker modes leave some out.
#[derive(Debug)]
struct Verifier {
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let parsed = ParsedCertificate::try_from(certificate)?;
        if let Some(roots) = &self.roots {
            let all = self.algorithms.all;
            verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, all)?;
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
