use kdrill_sim::*;

use crate::harness::{Lab, orders};

fn moving(throttle: u64) -> Lab {
    let topic = "replicas = [[1, 2, 3]]
        size = '2 GB'
        traffic = '1 MB/s'
        config = { 'retention.ms' = '2400000', 'segment.bytes' = '50000000' }";
    let mut lab = Lab::with("", topic);
    lab.throttle(throttle);
    lab.reassign(&[4, 2, 3]);
    lab
}

fn forecast(lab: &Lab) -> Finish {
    let mut forecast = lab.forecast(|task| *task == Task::Reassignment(orders(0)));
    while forecast.step() {}
    forecast.finishes().next().unwrap().1
}

#[test]
fn the_forecast_is_when_the_move_ends() {
    for throttle in [3_200_000, 5_000_000, 500_000_000] {
        let mut lab = moving(throttle);
        let Finish::At(end) = forecast(&lab) else { panic!("{throttle} is enough") };
        lab.advance_to(Timestamp(end.0 - 1));
        assert_eq!(lab.health().moving, 1);
        lab.advance_to(end);
        assert_eq!(lab.health().moving, 0);
    }
}

#[test]
fn never_means_never_though_retention_keeps_shortening_the_way() {
    let mut dead_end = moving(5_000_000);
    dead_end.crash(4);
    for mut lab in [moving(1_000), moving(2_800_000), dead_end] {
        assert_eq!(forecast(&lab), Finish::Never);
        assert_eq!(lab.time_to_finish(), None);
    }
}

#[test]
fn the_bottleneck_is_the_budget_with_the_least_left() {
    let tightest = |throttle| {
        let found = moving(throttle).first().bottleneck(BrokerId(4)).unwrap();
        (found.limit, found.broker, found.share())
    };
    assert_eq!(tightest(5_000_000), (Limit::LeaderThrottle, BrokerId(1), ByteRate(3_000_000)));
    assert_eq!(tightest(500_000_000), (Limit::LeaderNetwork, BrokerId(1), ByteRate(123_000_000)));
}
