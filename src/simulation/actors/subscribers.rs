//! Subscribers, who spend their plans' credit while Stripe tells of those plans in any order.

use futures_util::future::join_all;
use tokio::time::sleep;

use super::fleet::Fleet;
use crate::simulation::history::{Ask, Request, SUBSCRIBERS};
use crate::simulation::workload::{Workload, plan_story};

pub(crate) async fn subscribers(fleet: &Fleet, workload: &Workload) {
    let (world, mut requests) = (&fleet.world, Vec::new());
    for (account, months) in SUBSCRIBERS.into_iter().zip([1, 12]).filter(|_| world.percent(75)) {
        let story = plan_story(account, months, || workload.next_serial(), world);
        requests.extend(story.into_iter().map(Request::Deliver));
        for number in 0..world.number(1..=5) {
            let ask = Ask::pay(account, world.amount(90), false);
            requests.push(Request::Keyed { key: format!("{account}-{number}"), ask });
        }
    }
    let send_once_or_twice = async |request: Request| {
        sleep(world.millis(..20_000)).await;
        sleep(world.until_next_beat()).await;
        // Other clients would follow a payment with requests that only the model can judge.
        if matches!(request, Request::Deliver(_)) {
            workload.remember(request.clone());
        }
        let copy = async |_| {
            sleep(world.millis(..100)).await;
            fleet.send_retrying(|| fleet.any_instance(), &request, &[1, 4]).await;
        };
        join_all((0..1 + u8::from(world.percent(30))).map(copy)).await;
    };
    join_all(requests.into_iter().map(send_once_or_twice)).await;
}
