//! The steps of any form, and their pages.

use askama::Template;
use http::StatusCode;

use super::field::{Control, Field, REASON};
use super::key::FormKey;
use super::on_event::Resend;
use super::on_parked::OnParked;
use super::task::{EXPECTED, Form, Review, StepError, Task};
use super::{on_account, on_allowance, on_limits, on_record};
use crate::console::action::Action;
use crate::console::parts::{Heading, Link, Notice, Tone};
use crate::console::reply::Reply;
use crate::console::trouble::{Trouble, status_of};
use crate::console::values::Values;
use crate::console::visit::{FORM_KEY, Visit};
use crate::console::{paths, words};
use crate::input::Invalid;
use crate::store::StoreError;

/// The name of the buttons that lead to a step.
const STEP: &str = "step";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Fill,
    Review,
    Confirm,
}

#[derive(Template)]
#[template(path = "console/form.html")]
struct FormPage<'a> {
    cancel: &'a str,
    fields: Vec<Filled<'a>>,
}

struct Filled<'a> {
    field: &'a Field,
    value: &'a str,
    error: Option<String>,
}

#[derive(Template)]
#[template(path = "console/review.html")]
struct ReviewPage<'a> {
    review: &'a Review,
    reason: &'a str,
    carried: Vec<(&'a str, &'a str)>,
}

#[derive(Template)]
#[template(path = "console/again.html")]
struct AgainPage<'a> {
    request_id: &'a str,
    carried: Vec<(&'a str, &'a str)>,
}

pub(in crate::console) async fn serve(action: Action, visit: Visit) -> Result<Reply, Trouble> {
    let key = match (visit.query.optional(FORM_KEY)?, &visit.posted) {
        (Some(key), _) => key,
        (None, Some(_)) => return Err(Invalid::new("the form has no key; open it anew").into()),
        (None, None) => {
            let key = FormKey::new(visit.service.clock()).to_string();
            return Ok(Reply::see(&paths::with_query(
                &visit.path,
                visit.query.pairs().chain([(FORM_KEY, &*key)]),
            )));
        }
    };
    let step = match visit.posted.as_ref().map(|typed| typed.text(STEP)) {
        None | Some("fill") => Step::Fill,
        Some("confirm") => Step::Confirm,
        Some(_) => Step::Review,
    };
    match (take_step(step, action, &visit, key).await, &visit.posted) {
        (Err(Trouble::Store(error)), Some(typed)) => Ok(send_again(step, &visit, typed, &error)),
        (reply, _) => reply,
    }
}

async fn task_for(action: Action, visit: &Visit) -> Result<Box<dyn Task>, Trouble> {
    Ok(match action {
        Action::Refund => Box::new(on_record::refund(visit).await?),
        Action::RefundTransfer => Box::new(on_record::refund_transfer(visit).await?),
        Action::RefundAdjustment => Box::new(on_record::refund_adjustment(visit).await?),
        Action::RefundWithdrawal => Box::new(on_record::refund_withdrawal(visit).await?),
        Action::Extend => Box::new(on_record::extend(visit).await?),
        Action::Withdraw => Box::new(on_account::withdraw(visit.account().await?)),
        Action::Release => Box::new(on_record::release(visit).await?),
        Action::EndGrant => Box::new(on_record::end_grant(visit).await?),
        Action::Adjust => Box::new(on_account::adjust(visit.account().await?)),
        Action::GiveGrant => Box::new(on_account::give_grant(visit.account().await?)),
        Action::Freeze => Box::new(on_account::set_frozen(visit.account().await?, true)),
        Action::Unfreeze => Box::new(on_account::set_frozen(visit.account().await?, false)),
        Action::SetOverdraft => Box::new(on_account::set_overdraft(visit.account().await?)),
        Action::SetThreshold => Box::new(on_account::set_threshold(visit.account().await?)),
        Action::SetTimeZone => Box::new(on_account::set_time_zone(visit.account().await?)),
        Action::SetAllowance => Box::new(on_allowance::set(visit, visit.account().await?)),
        Action::RemoveAllowance => Box::new(on_allowance::remove(visit, visit.account().await?)),
        Action::SetLimits => Box::new(on_limits::set(visit).await?),
        Action::Retry => Box::new(OnParked::load(visit, false).await?),
        Action::Dismiss => Box::new(OnParked::load(visit, true).await?),
        Action::Resend => Box::new(Resend::load(visit).await?),
    })
}

async fn take_step(
    step: Step,
    action: Action,
    visit: &Visit,
    key: FormKey,
) -> Result<Reply, Trouble> {
    let task = task_for(action, visit).await?;
    let mut form = task.form();
    let kept = if action == Action::Resend { "in the log" } else { "for good" };
    let hint = format!("It is kept {kept}, with your name. A ticket’s number helps.");
    form.fields.push(Field::new(REASON, "Reason", Control::Text).hinting(hint));

    if step != Step::Confirm
        && let Some(result) = task.result(visit, key).await?
    {
        return Ok(sent_already(&form, visit, result));
    }
    let error = match (step, &visit.posted) {
        (Step::Confirm, Some(typed)) => match task.confirm(visit, key, typed).await {
            Ok(result) => return Ok(Reply::see(&result)),
            Err(error) => Some(error),
        },
        (Step::Review, Some(typed)) => match task.review(visit, key, typed).await {
            Ok(review) => return Ok(to_review(&form, typed, &review, task.warning(visit).await?)),
            Err(error) => Some(error),
        },
        _ => None,
    };
    let refusal = match error {
        Some(StepError::Trouble(trouble)) => return Err(trouble),
        Some(StepError::Refused(why)) => Some(why),
        None => None,
    };
    Ok(to_fill(&form, visit.entries(), refusal, task.warning(visit).await?))
}

fn to_fill(
    form: &Form,
    typed: Option<&Values>,
    refusal: Option<Invalid>,
    warning: Option<Notice>,
) -> Reply {
    let error_in = |field: &Field| {
        let why = refusal.as_ref().filter(|why| why.field.as_ref() == Some(&field.name))?;
        Some(format!("{} {}.", field.label, why.cause))
    };
    let fields = form.fields.iter().map(|field| Filled {
        field,
        value: typed.map_or(field.initial.as_str(), |typed| typed.text(&field.name)),
        error: error_in(field),
    });
    let refused = refusal.as_ref().map(|why| {
        let text = form.fields.iter().find_map(error_in);
        let text = text.unwrap_or_else(|| words::sentence(&why.to_string()));
        Notice::new(Tone::Bad, "Nothing was done", text)
    });
    let status = if refused.is_some() { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::OK };
    let notices = refused.into_iter().chain(warning).collect();
    let heading = Heading { notices, ..Heading::new(form.title, &form.summary) };
    let page = FormPage { cancel: &form.subject.href, fields: fields.collect() };
    Reply::page(heading.under(form.subject.clone()), &page).with_status(status, None)
}

fn to_review(form: &Form, typed: &Values, review: &Review, warning: Option<Notice>) -> Reply {
    let names = form.fields.iter().map(|field| field.name.as_str());
    let carried = names.map(|name| (name, typed.text(name))).chain([(EXPECTED, &*review.expected)]);
    let notices = warning.into_iter().chain(review.notices.iter().cloned()).collect();
    let summary = "Nothing has been done yet. Check the effect, and then confirm it.";
    let heading = Heading { notices, ..Heading::new(form.title, summary) };
    let page = ReviewPage { review, reason: typed.text(REASON), carried: carried.collect() };
    Reply::page(heading.under(form.subject.clone()), &page)
}

fn sent_already(form: &Form, visit: &Visit, result: String) -> Reply {
    let links = [Link::new("See the result", result), Link::new("Open a new form", &visit.path)];
    let notice = Notice::new(Tone::Neutral, "This form has been sent", "It works only once.");
    let heading =
        Heading { notices: vec![notice.with_links(links)], ..Heading::new(form.title, "") };
    Reply::message(heading.under(form.subject.clone()))
}

/// The page for a post that the store failed. Even if this confirmation wrote nothing, it may
/// repeat one that did, so its outcome is always shown as unknown.
fn send_again(step: Step, visit: &Visit, typed: &Values, error: &StoreError) -> Reply {
    let (title, state, advice) = match step {
        Step::Confirm => (
            "The outcome is unknown",
            "It may or may not have gone through",
            "Do not open a new form. Send this one again: that finishes it or shows its result, \
             and cannot do it twice.",
        ),
        // The back button leads here from a confirmation too.
        _ => (
            "The ledger cannot be read",
            "Your entries are kept",
            "If you have confirmed this form before, that may have gone through. Do not open a \
             new form: send this one again to find out.",
        ),
    };
    let notices = vec![Notice::new(Tone::Warning, state, advice)];
    let heading = Heading { notices, ..Heading::new(title, "") };
    let page = Reply::page(
        heading,
        &AgainPage { carried: typed.pairs().collect(), request_id: &visit.request_id },
    );
    page.with_status(status_of(error), Some(error.to_string()))
}
