//! TLS and passwords, against a server whose certificate names `localhost` only.

use super::cluster::Cluster;
use crate::support::Sandbox;
use crate::support::stores::Schema;

const CERTIFICATES: &str = r#"
    new() {
        openssl req -x509 -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc \
            -keyout "$1.key" -out "$1.crt" -subj "/CN=$1" "${@:2}"
    }
    new authority
    new stranger
    issued=(-CA authority.crt -CAkey authority.key -addext basicConstraints=CA:FALSE)
    new server "${issued[@]}" -addext subjectAltName=DNS:localhost
    new machine "${issued[@]}"
    printf '%s\n' 'host all payonce all trust' 'hostssl all machine all cert' \
        'hostssl all app all scram-sha-256' 'local all app scram-sha-256' >pg_hba.conf"#;

/// Runs `init`, and returns its complaint if it has one.
fn connect(cluster: &Cluster, authority: &str, parameters: &str) -> Result<(), String> {
    let parameters = parameters.replace("$DIR", cluster.directory.to_str().unwrap());
    let url = format!("postgresql://{authority}:{}/postgres?{parameters}", cluster.port);
    let init = Sandbox::new().run(&["init", "--store", &url]);
    assert!(!format!("{}{}", init.stdout, init.stderr).contains("hunter"), "{}", init.stderr);
    if init.code == Some(0) { Ok(()) } else { Err(init.stderr) }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn the_right_name_connects_and_a_wrong_name_authority_or_password_is_refused() {
    let cluster = Cluster::new(&["ssl = on", "ssl_ca_file = 'authority.crt'"]);
    cluster.run(CERTIFICATES);
    cluster.start();
    let roles = "CREATE USER app PASSWORD 'hunter@2'; CREATE USER machine IN ROLE app; \
        GRANT CREATE ON SCHEMA public TO app";
    Schema::at(&cluster.url()).await.sql(roles).await;
    let (named, unnamed) = ("app:hunter%402@localhost", "app:hunter%402@127.0.0.1");
    let socket = format!("app:hunter%402@{}", cluster.directory.display()).replace('/', "%2F");

    for (authority, parameters) in [
        (named, "sslmode=verify-full&sslrootcert=$DIR/authority.crt"),
        (unnamed, "sslmode=verify-ca&sslrootcert=$DIR/authority.crt"),
        (unnamed, "sslmode=require&channel_binding=require"),
        (unnamed, ""),
        (&socket, ""),
        ("machine@localhost", "sslcert=$DIR/machine.crt&sslkey=$DIR/machine.key"),
    ] {
        assert_eq!(connect(&cluster, authority, parameters), Ok(()), "{authority} {parameters}");
    }
    for (authority, parameters, complaint) in [
        (unnamed, "sslmode=verify-full&sslrootcert=$DIR/authority.crt", "not valid for name"),
        (unnamed, "sslrootcert=$DIR/authority.crt", "not valid for name"),
        (named, "sslmode=verify-full&sslrootcert=$DIR/stranger.crt", "UnknownIssuer"),
        (named, "sslmode=require&sslrootcert=$DIR/stranger.crt", "UnknownIssuer"),
        (named, "sslmode=verify-full", "UnknownIssuer"),
        (named, "sslmode=verify-full&sslrootcert=$DIR/absent.crt", "sslrootcert"),
        (named, "sslmode=verify-full&sslrootcert=$DIR/PG_VERSION", "no root certificate"),
        (named, "sslmode=disable", "no encryption"),
        ("app:hunter3@localhost", "", "password authentication failed"),
    ] {
        let refusal = connect(&cluster, authority, parameters).expect_err(parameters);
        assert!(refusal.contains(complaint), "{parameters}: {refusal}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_url_that_requires_tls_never_falls_back_to_plain_text() {
    let cluster = Cluster::new(&[]);
    cluster.start();
    for parameters in ["sslmode=require", "sslmode=verify-full"] {
        let refusal = connect(&cluster, "payonce@localhost", parameters).unwrap_err();
        assert!(refusal.contains("server does not support TLS"), "{refusal}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn by_default_a_server_under_another_name_than_this_machines_must_show_its_certificate() {
    let cluster = Cluster::new(&[]);
    cluster.start();
    let refusal =
        connect(&cluster, "payonce:hunter2@db.example.com", "hostaddr=127.0.0.1").unwrap_err();
    assert!(
        refusal.contains("does not support TLS") && refusal.contains("sslmode=disable"),
        "{refusal}"
    );
    assert_eq!(
        connect(&cluster, "payonce@db.example.com", "hostaddr=127.0.0.1&sslmode=disable"),
        Ok(())
    );
}
