//! What the brokers do while the door fails, and how they catch up afterwards.

use std::time::Duration;

use super::*;
use crate::spec::CONTROLLER_ID;
use crate::{
    Acks, Admin, Batch, Bytes, PartitionIndex, Process, RegistrationState, TopicPartition,
    broker_list,
};

/// Brokers 1 to 4 with two dirs each, and orders-0 on 1,2,3 under some traffic.
fn cluster() -> Cluster {
    let text = "version = 1
        broker = [{ id = 1 }, { id = 2 }, { id = 3 }, { id = 4 }]
        hardware = { log_dirs = ['/a', '/b'] }
        [[topic]]
        name = 'orders'
        replicas = [[1, 2, 3]]
        size = '1 GB'
        traffic = '1 MB/s'
        partition = [{ index = 0, copy = [{ broker = 1, dir = '/b' }] }]";
    Cluster::new(&toml::from_str(text).unwrap(), 0).unwrap()
}

fn orders() -> TopicPartition {
    TopicPartition::new("orders", PartitionIndex(0))
}

impl Cluster {
    fn wait(&mut self, seconds: u64) {
        self.advance_to(self.now() + Duration::from_secs(seconds));
    }

    fn client(&mut self) -> Admin<'_> {
        self.admin(Endpoint::Broker(BrokerId(1)))
    }

    /// The leader, the replicas and the ISR of orders-0.
    fn row(&self) -> [String; 3] {
        let state = self.partition(&orders()).unwrap().state();
        [state.leader.as_slice(), &state.replicas, &state.isr].map(broker_list)
    }

    /// Does something while there is no active controller, lets time pass, and checks that none of
    /// it reached the metadata. Then the controller is back for a heartbeat interval.
    fn without_controller(&mut self, seconds: u64, act: impl FnOnce(&mut Self)) {
        let before = self.metadata().clone();
        self.pause(CONTROLLER_ID).unwrap();
        act(self);
        self.wait(seconds);
        assert!(*self.metadata() == before);
        self.resume(CONTROLLER_ID).unwrap();
        self.wait(2);
    }
}

#[test]
fn changes_are_refused_as_retriable_while_writes_go_on() {
    cluster().without_controller(0, |cluster| {
        let refusal = cluster.client().delete_topic("orders").unwrap_err().kind;
        assert_eq!((refusal, refusal.is_retriable()), (ErrorKind::NotController, true));
        let batch = Batch::filler(1, Bytes(10));
        let receipt = cluster.client().produce(&orders(), &batch, 1, Acks::All).unwrap();
        assert_eq!(cluster.client().acknowledgement(&orders(), receipt), Some(Ok(())));
    });
}

#[test]
fn a_dead_leader_is_replaced_only_afterwards() {
    let mut cluster = cluster();
    cluster.without_controller(60, |cluster| cluster.kill(BrokerId(1)).unwrap());
    // A controller that becomes active gives every broker a whole session.
    assert_eq!(cluster.row(), ["1", "1,2,3", "1,2,3"]);
    cluster.wait(9);
    assert_eq!(cluster.row(), ["2", "1,2,3", "2,3"]);
}

#[test]
fn a_follower_that_has_caught_up_joins_the_isr_afterwards() {
    let mut cluster = cluster();
    cluster.client().reassign_partition(&orders(), &[1, 2, 4].map(BrokerId), false).unwrap();
    cluster.without_controller(60, |_| ());
    assert_eq!(cluster.row(), ["1", "1,2,4", "1,2,4"]);
}

#[test]
fn a_follower_that_has_reached_the_high_watermark_fetches_on() {
    let mut cluster = cluster();
    cluster.client().reassign_partition(&orders(), &[1, 2, 4].map(BrokerId), false).unwrap();
    cluster.without_controller(0, |cluster| {
        // A frozen member of the ISR holds the high watermark back.
        cluster.pause(BrokerId(3)).unwrap();
        cluster
            .client()
            .produce(&orders(), &Batch::filler(1, Bytes(1_000)), 500_000, Acks::Leader)
            .unwrap();
        cluster.wait(60);
        let partition = cluster.partition(&orders()).unwrap();
        let newcomer = partition.replicas().find(|it| it.broker == BrokerId(4)).unwrap();
        assert!(partition.high_watermark() < partition.end_offset());
        assert_eq!((newcomer.in_isr, newcomer.end_offset), (false, partition.end_offset()));
    });
}

#[test]
fn a_failed_dir_is_reported_afterwards() {
    let mut cluster = cluster();
    cluster
        .without_controller(10, |it| it.delete_from_disk(BrokerId(1), "/b", "orders-0").unwrap());
    assert_eq!(cluster.row(), ["2", "1,2,3", "2,3"]);
}

#[test]
fn a_starting_broker_waits_to_register_and_then_to_be_unfenced() {
    let mut cluster = cluster();
    let state = |cluster: &Cluster| cluster.metadata().state_of(BrokerId(4));
    cluster.stop(BrokerId(4)).unwrap();
    cluster.wait(15);
    cluster.without_controller(20, |cluster| cluster.start(BrokerId(4)).unwrap());
    assert_eq!(state(&cluster), RegistrationState::Active);

    cluster.stop(BrokerId(4)).unwrap();
    cluster.wait(15);
    cluster.start(BrokerId(4)).unwrap();
    cluster.wait(3);
    assert_eq!(state(&cluster), RegistrationState::Fenced);
    cluster.without_controller(20, |_| ());
    assert_eq!(state(&cluster), RegistrationState::Active);
}

#[test]
fn a_broker_that_cannot_register_for_a_minute_exits() {
    cluster().without_controller(0, |cluster| {
        cluster.kill(BrokerId(4)).unwrap();
        cluster.start(BrokerId(4)).unwrap();
        cluster.wait(60);
        assert_eq!(cluster.nodes[BrokerId(4)].process(), Process::Starting);
        cluster.wait(2);
        assert_eq!(cluster.nodes[BrokerId(4)].process(), Process::Crashed);
    });
}
