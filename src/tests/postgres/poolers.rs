//! What hosted poolers say and mind. None of them is here: a stand-in sends their messages.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use crate::store::{Lists, StoreError};
use crate::testing::postgres::store_at;

#[derive(Clone, Copy, Debug)]
enum Moment {
    Connecting,
    FirstStatement,
}

fn message(tag: u8, body: &[u8]) -> Vec<u8> {
    [&[tag][..], &u32::try_from(body.len() + 4).unwrap().to_be_bytes(), body].concat()
}

/// What a read makes of a server that answers with this error.
async fn reading_meets(moment: Moment, severity: &str, code: &str) -> StoreError {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("postgres://app@{}/db?sslmode=disable", listener.local_addr().unwrap());
    let error = message(b'E', format!("S{severity}\0C{code}\0Mno room\0\0").as_bytes());
    tokio::spawn(async move {
        let (mut client, _) = listener.accept().await?;
        let start_up_bytes = client.read_u32().await? as usize - 4;
        client.read_exact(&mut vec![0; start_up_bytes]).await?;
        if let Moment::FirstStatement = moment {
            client.write_all(&[message(b'R', &[0; 4]), message(b'Z', b"I")].concat()).await?;
            client.read_u8().await?;
        }
        client.write_all(&error).await?;
        tokio::io::copy(&mut client, &mut tokio::io::sink()).await
    });
    store_at(&url).all_accounts(None, 1).await.unwrap_err()
}

#[tokio::test]
async fn overload_is_worth_another_try_and_a_mistake_is_not() {
    use Moment::{Connecting, FirstStatement};

    for (moment, severity, code, may_pass) in [
        // Supabase's pooler, with too many clients and with no connection to lend.
        (Connecting, "FATAL", "XX000", true),
        (FirstStatement, "FATAL", "XX000", true),
        (Connecting, "ERROR", "XX000", true),
        // PgBouncer, and PostgreSQL itself.
        (Connecting, "FATAL", "08P01", true),
        (FirstStatement, "FATAL", "08P01", true),
        (Connecting, "FATAL", "53300", true),
        // `transaction_timeout`.
        (FirstStatement, "FATAL", "25P04", true),
        // A wrong password, a missing database, and PostgreSQL's own internal error.
        (Connecting, "FATAL", "28P01", false),
        (Connecting, "FATAL", "3D000", false),
        (FirstStatement, "ERROR", "XX000", false),
    ] {
        let said = format!("PostgreSQL answered {code}: no room");
        let expected = if may_pass { StoreError::Unknown(said) } else { StoreError::Fatal(said) };
        assert_eq!(reading_meets(moment, severity, code).await, expected, "{moment:?} {severity}");
    }
}

#[test]
fn no_statement_calls_a_function_that_pins_rds_proxy() {
    let source = concat!(
        include_str!("../../store/postgres/sql.rs"),
        include_str!("../../store/postgres/copy/sql.rs"),
        include_str!("../../store/postgres/migrations.rs"),
        include_str!("../../store/postgres/schema.rs"),
    );
    for function in ["set_config(", "pg_advisory_lock(", "pg_try_advisory_lock(", "nextval("] {
        assert!(!source.contains(function), "{function}");
    }
}
