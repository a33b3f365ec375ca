//! `uml2check monitor`, through the binary and against real databases.

mod database;
mod installing;
mod reading;
mod samples;
mod server;

/// Makes a test for each kind of database from each function.
macro_rules! on_both {
    ($($name:ident),* $(,)?) => {
        mod sqlite {
            $(#[test]
            fn $name() {
                super::$name(&super::Database::new(None));
            })*
        }

        mod postgres {
            $(#[test]
            #[ignore = "needs PostgreSQL"]
            fn $name() {
                super::$name(&super::Database::new(Some(crate::monitor::server::Server::start())));
            })*
        }
    };
}
use on_both;

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, String>, part: &str) {
    let message = result.unwrap_err();
    assert!(message.contains(part), "{message}");
}
