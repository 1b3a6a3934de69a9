//! Every route, once, with who may call it.
//!
//! The router and the OpenAPI description are both built from this table.

use super::actions::ACTIONS;
use super::events::RESENDING_NEEDS;
use super::parked::{PARKED_EVENTS_NEED, ParkedDismissal, ParkedRetry};
use super::problem::Code;
use super::route::{Input, Method, Route};
use super::{
    accounts, changes, events, explanations, limits, meta, parked, records, totals, webhooks,
};
use crate::input::schema::Body;
use crate::ledger::Permission::Read;
use crate::ledger::operations::{SetAllowance, SetLimits};
use crate::ledger::{Amendment, NewAccount, NewAllowance, NewLimits};

pub(crate) fn all() -> Vec<Route> {
    use Method::{Delete, Get, Patch, Post, Put};
    const ALLOWANCE: &str = "/api/accounts/{id}/allowances/{name}";
    const LIMITS: &str = "/api/accounts/{id}/limits/{spender}";

    let others = [
        Route::for_batches("/api/batches")
            .named("batch", "Settle up to 1,000 operations, each under its own key")
            .replies(&[(200, "BatchResults")]),
        Route::for_clients(Read, Get, "/api/payments/{id}", records::get)
            .named("getPayment", "Read a record of any kind, as it is now")
            .replies(&[(200, "Payment")])
            .problems(&[Code::NotFound]),
        Route::for_clients(Read, Get, "/api/payments", records::find)
            .named(
                "findPayments",
                "Find records by account, key, reference, provider's id or parent",
            )
            .takes(Input::Query(records::PARAMETERS))
            .replies(&[(200, "PaymentList")])
            .problems(&[
                Code::IdempotencyKeyInvalid,
                Code::AccountNotFound,
                Code::NotFound,
                Code::RequestInProgress,
            ]),
        Route::for_clients(NewAccount::NEEDS, Post, "/api/accounts", accounts::open)
            .named("openAccount", "Open an account; 200 if the same one exists")
            .takes(Input::Body(Body::of::<NewAccount>))
            .replies(&[(201, "VisibleAccount"), (200, "VisibleAccount")])
            .problems(&[Code::AccountExists]),
        Route::for_clients(Read, Get, "/api/accounts", accounts::list)
            .named("listAccounts", "List accounts, in no promised order")
            .takes(Input::Query(&["search", "limit", "cursor"]))
            .replies(&[(200, "AccountList")]),
        Route::for_clients(Read, Get, "/api/accounts/{id}", accounts::get)
            .named("getAccount", "Read an account")
            .replies(&[(200, "Account")])
            .problems(&[Code::AccountNotFound]),
        Route::for_clients(Amendment::NEEDS, Patch, "/api/accounts/{id}", changes::amend)
            .named("amendAccount", "Freeze an account, or change its other settings")
            .takes(Input::OptionallyKeyed(Body::of::<Amendment>))
            .replies(&[(200, "VisibleAccount")])
            .problems(&[Code::AccountNotFound]),
        Route::for_clients(SetAllowance::NEEDS, Put, ALLOWANCE, changes::set_allowance)
            .named("setAllowance", "Give an account credit in each period, or change how much")
            .takes(Input::OptionallyKeyed(Body::of::<NewAllowance>))
            .replies(&[(200, "VisibleAccount")])
            .problems(&[Code::AccountNotFound]),
        Route::for_clients(SetAllowance::NEEDS, Delete, ALLOWANCE, changes::remove_allowance)
            .named("removeAllowance", "End an allowance when its current period ends")
            .takes(Input::OptionalKey)
            .replies(&[(200, "VisibleAccount")])
            .problems(&[Code::AccountNotFound]),
        Route::for_clients(SetLimits::NEEDS, Put, LIMITS, limits::set)
            .named(
                "setLimits",
                "Replace the limits of a spender, of a type, or of the whole account",
            )
            .takes(Input::OptionallyKeyed(Body::of::<NewLimits>))
            .replies(&[(200, "VisibleLimits")])
            .problems(&[Code::AccountNotFound]),
        Route::for_clients(Read, Get, LIMITS, limits::get)
            .named("getLimits", "Read a spender's limits, and what it has used")
            .replies(&[(200, "Limits")])
            .problems(&[Code::InvalidRequest, Code::AccountNotFound]),
        Route::for_clients(Read, Get, "/api/accounts/{id}/limits", limits::list)
            .named("listLimits", "List the whole account, its defaults, and its spenders by name")
            .takes(Input::Query(&["limit", "cursor"]))
            .replies(&[(200, "LimitsList")])
            .problems(&[Code::AccountNotFound]),
        Route::for_clients(Read, Get, "/api/accounts/{id}/changes", changes::list)
            .named("listChanges", "List the changes to an account's settings, newest first")
            .takes(Input::Query(&["limit", "cursor"]))
            .replies(&[(200, "ChangeList")])
            .problems(&[Code::AccountNotFound]),
        Route::for_clients(Read, Get, "/api/accounts/{id}/totals", totals::of_account)
            .named(
                "getTotals",
                "Add up an account's records by day, month, kind, metadata or spender",
            )
            .takes(Input::Query(totals::PARAMETERS))
            .replies(&[(200, "TotalList")])
            .problems(&[Code::AccountNotFound]),
        Route::for_clients(Read, Get, "/api/events", events::list)
            .named("listEvents", "List the outgoing events of the last 30 days, newest first")
            .takes(Input::Query(events::PARAMETERS))
            .replies(&[(200, "EventList")])
            .problems(&[Code::AccountNotFound]),
        Route::for_clients(Read, Get, "/api/events/{id}", events::get)
            .named("getEvent", "Read an outgoing event, and how far it has got")
            .replies(&[(200, "Event")])
            .problems(&[Code::NotFound]),
        Route::for_clients(RESENDING_NEEDS, Post, "/api/events/{id}/resend", events::resend)
            .named("resendEvent", "Send an event again, under the same id")
            .replies(&[(202, "Resent")])
            .problems(&[Code::NotFound]),
        Route::for_clients(PARKED_EVENTS_NEED, Get, "/api/parked", parked::list)
            .named("listParked", "List the providers' events that could not be applied")
            .takes(Input::Query(parked::PARAMETERS))
            .replies(&[(200, "ParkedEventList")]),
        Route::for_clients(PARKED_EVENTS_NEED, Get, "/api/parked/{id}", parked::get)
            .named("getParked", "Read a parked event, with the start of its delivery")
            .replies(&[(200, "ParkedEvent")])
            .problems(&[Code::NotFound]),
        Route::for_clients(PARKED_EVENTS_NEED, Post, "/api/parked/{id}/retry", parked::retry)
            .named("retryParked", "Post a parked event now")
            .takes(Input::Body(Body::of::<ParkedRetry>))
            .replies(&[(200, "WebhookResult")])
            .problems(&[Code::NotFound, Code::RequestInProgress]),
        Route::for_clients(PARKED_EVENTS_NEED, Post, "/api/parked/{id}/dismiss", parked::dismiss)
            .named("dismissParked", "Close a parked event for good, and move no money")
            .takes(Input::Body(Body::of::<ParkedDismissal>))
            .replies(&[(200, "WebhookResult")])
            .problems(&[Code::NotFound, Code::RequestInProgress]),
        Route::for_sources("/webhooks/{source}", webhooks::receive)
            .named("deliverWebhook", "Receive a provider's signed event")
            .replies(&[(200, "WebhookResult")])
            .problems(&[Code::InvalidSignature, Code::NotFound, Code::RequestInProgress]),
        Route::for_anyone("/health", meta::health)
            .named("health", "Check that the process is up, without calling the store")
            .replies(&[(200, "Health")]),
        Route::for_anyone("/ready", meta::ready)
            .named("ready", "Check that the store answers")
            .replies(&[(200, "Health")])
            .problems(&[Code::Unavailable]),
        Route::for_anyone("/problems/{code}", explanations::get)
            .named("explainProblem", "Read what a problem's code means")
            .replies(&[(200, "Explanation")])
            .problems(&[Code::NotFound]),
        Route::for_anyone("/openapi.json", meta::description)
            .named("describe", "Read this description")
            .replies(&[(200, "OpenApi")]),
    ];
    ACTIONS.iter().map(Route::for_action).chain(others).collect()
}
