//! The controller by itself: the tests play the brokers' part, and there are no logs or disks.

use super::*;
use crate::env::Env;
use crate::timers::Timer;
use crate::topic::{PartitionKey, PartitionSet};
use crate::{
    Address, ApiError, BrokerId, Cause, ConfigChange, ConfigResource, ErrorKind, NodeRelease,
    PartitionIndex, Timestamp, TopicPartition, broker_list,
};

struct Bench {
    controller: Controller,
    env: Env,
}

fn ids(numbers: &[i32]) -> Vec<BrokerId> {
    numbers.iter().copied().map(BrokerId).collect()
}

fn first_of(topic: &str) -> TopicPartition {
    TopicPartition::new(topic, PartitionIndex(0))
}

impl Bench {
    /// Brokers 1 to 4, a minimum ISR of 2, and orders-0 on 1,2,3.
    fn new() -> Self {
        let lines = [("min.insync.replicas".to_owned(), "2".to_owned())].into();
        let properties = Rc::new(ServerProperties::read(lines).unwrap());
        let controller = Controller::new(Features::of(NodeRelease::CURRENT.newest), properties);
        let mut bench = Self { controller, env: Env::new(0, Timestamp::START) };
        (1..=4).for_each(|id| bench.start(id, None));
        bench.create("orders", &[1, 2, 3]);
        bench
    }

    fn ask(
        &mut self,
        request: impl FnOnce(&Controller, &mut Env) -> Result<Decision, ApiError>,
    ) -> Result<Vec<Change>, ErrorKind> {
        let decision = request(&self.controller, &mut self.env).map_err(|error| error.kind)?;
        let commit = |entry| self.controller.commit(entry, &mut self.env);
        Ok(decision.into_entries().into_iter().filter_map(commit).collect())
    }

    fn tell(&mut self, report: impl FnOnce(&Controller, &mut Env) -> Decision) -> Vec<Change> {
        self.ask(|controller, env| Ok(report(controller, env))).unwrap()
    }

    fn register(&mut self, id: i32, previous_epoch: Option<u64>) -> Result<Vec<Change>, ErrorKind> {
        let listing = Listing {
            address: Address::new(format!("broker-{id}"), 9092),
            rack: None,
            log_dirs: vec!["/a".into()],
            release: NodeRelease::CURRENT,
        };
        let request = RegistrationRequest { id: BrokerId(id), listing, previous_epoch };
        self.ask(|controller, env| controller.register_broker(request, env))
    }

    fn heartbeat(&mut self, id: i32, intent: Intent, offline: &[PartitionKey]) -> Vec<Change> {
        let mut offline_replicas = PartitionSet::default();
        offline.iter().for_each(|&key| offline_replicas.insert(key));
        let heartbeat = Heartbeat { id: BrokerId(id), intent, offline_replicas };
        self.tell(|controller, env| controller.heartbeat(heartbeat, Cause::Operator, env))
    }

    fn start(&mut self, id: i32, previous_epoch: Option<u64>) {
        self.register(id, previous_epoch).unwrap();
        self.heartbeat(id, Intent::Serve, &[]);
    }

    fn start_after_clean_stop(&mut self, id: i32) {
        self.start(id, Some(self.controller.metadata.registration(BrokerId(id)).epoch));
    }

    fn fence(&mut self, id: i32) -> Vec<Change> {
        self.tell(|controller, _| controller.expire_session(BrokerId(id)))
    }

    fn fence_in_turn(&mut self, ids: &[i32]) {
        for &id in ids {
            self.fence(id);
        }
    }

    fn create(&mut self, name: &str, replicas: &[i32]) {
        let placement = Placement::Manual(vec![ids(replicas)]);
        let topic = NewTopic { name: name.into(), placement, config: Default::default() };
        self.ask(|controller, env| controller.create_topic(&topic, Cause::Operator, env)).unwrap();
    }

    fn expand_isr(&mut self, id: i32) {
        let key = self.key("orders");
        self.tell(|controller, _| controller.expand_isr(key, BrokerId(id)));
    }

    fn elect(&mut self, election: ElectionType) -> Result<(), ErrorKind> {
        self.ask(|controller, _| controller.elect_leader(&first_of("orders"), election)).map(drop)
    }

    fn key(&self, topic: &str) -> PartitionKey {
        self.controller.metadata.key(&first_of(topic)).unwrap()
    }

    fn state(&self) -> &PartitionState {
        self.controller.metadata.partition(self.key("orders"))
    }

    /// The leader, the ISR and the ELR of orders-0.
    fn row(&self) -> [String; 3] {
        let PartitionState { leader, isr, elr, .. } = self.state();
        [leader.as_slice(), isr, elr].map(broker_list)
    }
}

#[test]
fn a_clean_leader_stays_until_a_preferred_election() {
    let mut bench = Bench::new();
    bench.fence(1);
    assert_eq!(bench.row(), ["2", "2,3", ""]);
    bench.start(1, None);
    assert_eq!(bench.elect(ElectionType::Preferred), Err(ErrorKind::PreferredLeaderNotAvailable));
    bench.expand_isr(1);
    assert_eq!(bench.row(), ["2", "1,2,3", ""]);
    bench.elect(ElectionType::Preferred).unwrap();
    assert_eq!(bench.row(), ["1", "1,2,3", ""]);
    assert_eq!(bench.elect(ElectionType::Preferred), Err(ErrorKind::ElectionNotNeeded));
}

#[test]
fn the_next_leader_comes_by_the_order_of_the_replicas_and_not_of_the_isr() {
    let mut bench = Bench::new();
    bench.ask(|it, _| it.reassign(&first_of("orders"), &ids(&[1, 3, 2]), false)).unwrap();
    bench.fence(1);
    assert_eq!(bench.row(), ["3", "2,3", ""]);
}

#[test]
fn an_eligible_replica_leads_again_only_after_a_clean_stop() {
    let mut bench = Bench::new();
    bench.fence_in_turn(&[1, 2, 3]);
    assert_eq!(bench.row(), ["", "", "2,3"]);
    bench.start(3, None);
    assert_eq!(bench.row(), ["", "", "2"]);
    bench.start_after_clean_stop(2);
    assert_eq!(bench.row(), ["2", "2", ""]);
}

#[test]
fn the_last_known_leader_is_elected_once_no_replica_is_clean() {
    let mut bench = Bench::new();
    bench.fence_in_turn(&[1, 2, 3]);
    bench.start(1, None);
    bench.start(2, None);
    assert_eq!(bench.row(), ["", "", "3"]);
    bench.start(3, None);
    assert_eq!(bench.row(), ["3", "3", ""]);
}

#[test]
fn any_other_replica_needs_an_unclean_election() {
    let mut bench = Bench::new();
    bench.fence_in_turn(&[1, 2, 3]);
    assert_eq!(bench.elect(ElectionType::Unclean), Err(ErrorKind::EligibleLeadersNotAvailable));
    bench.start_after_clean_stop(1);
    assert_eq!(bench.row(), ["", "", "2,3"]);
    bench.elect(ElectionType::Unclean).unwrap();
    assert_eq!(bench.row(), ["1", "1", ""]);
}

#[test]
fn a_new_minimum_isr_clears_the_elr_and_elects_nobody() {
    let mut bench = Bench::new();
    bench.fence_in_turn(&[1, 2, 3]);
    bench.start_after_clean_stop(1);
    let epoch = bench.state().partition_epoch;
    let changes = [("min.insync.replicas", "1"), ("unclean.leader.election.enable", "true")]
        .map(|(name, value)| ConfigChange { name: name.into(), value: Some(value.into()) });
    let topic = ConfigResource::Topic("orders".into());
    bench.ask(|controller, _| controller.alter_configs(&topic, &changes, Via::Broker)).unwrap();
    assert_eq!(bench.row(), ["", "", ""]);
    assert_eq!((bench.state().last_known_leader, bench.state().partition_epoch), (None, epoch + 1));
}

#[test]
fn a_replica_reported_offline_cannot_lead_until_a_heartbeat_leaves_it_out() {
    let mut bench = Bench::new();
    let key = bench.key("orders");
    bench.fence_in_turn(&[2, 3]);
    bench.heartbeat(1, Intent::Serve, &[key]);
    assert_eq!(bench.row(), ["", "", "1,3"]);
    assert_eq!(bench.heartbeat(1, Intent::Serve, &[key]), []);
    assert_eq!(bench.elect(ElectionType::Unclean), Err(ErrorKind::EligibleLeadersNotAvailable));
    bench.heartbeat(1, Intent::Serve, &[]);
    bench.elect(ElectionType::Unclean).unwrap();
    assert_eq!(bench.row(), ["1", "1", "3"]);
}

#[test]
fn a_broker_cannot_register_while_its_old_session_lasts() {
    let mut bench = Bench::new();
    bench.controller.plan_session_expiry(BrokerId(1), Timestamp::START, &mut bench.env);
    assert_eq!(bench.register(1, None), Err(ErrorKind::DuplicateBrokerRegistration));
    let fired = bench.env.advance_towards(Timestamp(u64::MAX));
    assert_eq!(fired, Some(Timer::SessionExpiry(BrokerId(1))));
    assert_eq!(bench.env.now().since(Timestamp::START).as_millis(), 10_125);
    bench.fence(1);
    assert_eq!(bench.register(1, None), Ok(Vec::new()));
}

#[test]
fn fencing_touches_only_the_brokers_own_partitions_in_the_order_of_their_names() {
    let mut bench = Bench::new();
    bench.create("elsewhere", &[2, 3, 4]);
    bench.create("audit", &[4, 1]);
    let cause = Cause::SessionExpired(BrokerId(1));
    let expected = ["audit", "orders"].map(|topic| Change::Partition(bench.key(topic), cause));
    assert_eq!(bench.fence(1), expected);
}

#[test]
fn the_indexes_follow_a_move_and_a_deletion() {
    let mut bench = Bench::new();
    let assigned = |bench: &Bench| {
        [1, 4].map(|id| bench.controller.metadata.topics.naming(BrokerId(id)).count())
    };
    bench.ask(|it, _| it.reassign(&first_of("orders"), &ids(&[4, 2, 3]), false)).unwrap();
    assert_eq!(assigned(&bench), [1, 1]);
    assert_eq!(bench.controller.needing(ElectionType::Preferred).len(), 1);
    bench.expand_isr(4);
    assert_eq!(assigned(&bench), [0, 1]);
    bench.fence_in_turn(&[2, 3, 4]);
    assert_eq!(bench.controller.needing(ElectionType::Unclean).len(), 1);
    bench.ask(|controller, _| controller.delete_topic("orders")).unwrap();
    assert_eq!(assigned(&bench), [0, 0]);
    for election in [ElectionType::Preferred, ElectionType::Unclean] {
        assert_eq!(bench.controller.needing(election).len(), 0);
    }
}
