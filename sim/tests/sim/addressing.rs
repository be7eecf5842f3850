//! Calls that come to one node, whether or not it is the right one.

use kdrill_sim::*;

use crate::harness::{Lab, orders};

fn at(lab: &mut Lab, broker: i32) -> Admin<'_> {
    lab.admin_at(Endpoint::Broker(BrokerId(broker))).unwrap()
}

fn code<T>(answer: Result<T, ApiError>) -> Option<i16> {
    answer.map_or_else(|error| error.kind.code(), |_| Some(0))
}

#[test]
fn only_the_leader_takes_a_write() {
    let mut lab = Lab::holding("1 MB");
    let batch = Batch::filler(1, Bytes(10));
    let write =
        |lab: &mut Lab, broker| code(at(lab, broker).produce(&orders(0), &batch, 1, Acks::All));
    assert_eq!([1, 2, 4].map(|broker| write(&mut lab, broker)), [Some(0), Some(6), Some(6)]);
    lab.crash(1);
    assert_eq!([2, 3].map(|broker| write(&mut lab, broker)), [Some(0), Some(6)]);
}

#[test]
fn only_the_coordinator_knows_a_group() {
    let mut lab = Lab::holding("1 MB");
    lab.client().commit_offset("billing", None, &orders(0), Offset(1)).unwrap();
    let BrokerId(coordinator) = lab.groups().next().unwrap().coordinator().unwrap();
    for (broker, expected, listed) in [(coordinator, 0, 1), (coordinator % 5 + 1, 16, 0)] {
        assert_eq!(code(at(&mut lab, broker).describe_group("billing")), Some(expected));
        assert_eq!(at(&mut lab, broker).list_groups().len(), listed);
    }
}

#[test]
fn a_broker_describes_only_its_own_configs_but_forwards_to_the_controller() {
    let mut lab = Lab::holding("1 MB");
    let second = ConfigResource::Broker(BrokerId(2));
    assert_eq!(code(at(&mut lab, 2).describe_configs(&second)), Some(0));
    let refusal = at(&mut lab, 1).describe_configs(&second).unwrap_err();
    assert_eq!(refusal.message, "Unexpected broker id, expected 1, but received 2");
    assert_eq!([5, 4].map(|id| code(at(&mut lab, id).delete_topic("orders"))), [Some(0), Some(3)]);
}

#[test]
fn a_node_that_does_not_answer_gives_no_connection_and_no_code() {
    let mut lab = Lab::holding("1 MB");
    lab.kill(BrokerId(1)).unwrap();
    lab.pause(BrokerId(2)).unwrap();
    let failures = [1, 2, 9].map(|id| lab.admin_at(Endpoint::Broker(BrokerId(id))).unwrap_err());
    assert_eq!(failures, [ConnectError::Refused, ConnectError::Silent, ConnectError::UnknownHost]);
    assert_eq!(code(lab.write(1, Acks::All)), None);
}
