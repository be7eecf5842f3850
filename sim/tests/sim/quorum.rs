//! The controller quorum: elections, life without a majority, and changes of the voters.

use kdrill_sim::spec::{CONTROLLER_ID, ControllerSpec, QuorumKind};
use kdrill_sim::*;

use crate::harness::{Lab, ids, orders};

const DEDICATED: &str = "controller = [{id = 11}, {id = 12}, {id = 13}]";
const COMBINED: &str = "controller = [{id = 1}, {id = 2}, {id = 3}]";

fn dynamic() -> Lab {
    Lab::deployed(DEDICATED)
}

fn fixed() -> Lab {
    Lab::deployed(&format!("{DEDICATED}\nquorum = 'static'"))
}

impl Lab {
    fn active(&self) -> Option<i32> {
        self.controller_quorum().leader().map(|id| id.0)
    }

    fn voters(&self) -> Vec<i32> {
        self.controller_quorum().voters().iter().map(|voter| voter.id.0).collect()
    }

    fn role(&self, id: i32) -> QuorumRole {
        self.node(id).quorum_role().unwrap()
    }

    fn directory_id(&self, id: i32) -> Uuid {
        self.node(id).disks().next().unwrap().id().unwrap()
    }

    fn add_voter(&mut self, id: i32) -> Result<(), ErrorKind> {
        let listener = self.node(id).config().controller_listener().unwrap();
        let voter = Voter::new(BrokerId(id), Some(self.directory_id(id)), listener);
        self.client().add_voter(voter).map_err(|error| error.kind)
    }

    fn remove_voter(&mut self, id: i32, directory_id: Uuid) -> Result<(), ErrorKind> {
        self.client().remove_voter(BrokerId(id), directory_id).map_err(|error| error.kind)
    }

    fn launch_controller(&mut self, id: i32) {
        self.add_controller(&ControllerSpec::new(BrokerId(id), None)).unwrap();
        self.wait(4);
    }

    fn make_dynamic(&mut self) -> Result<(), ErrorKind> {
        self.upgrade(Feature::Kraft.name(), 1)
    }

    fn lose_majority(&mut self) {
        ids(&[12, 13]).into_iter().for_each(|id| self.kill(id).unwrap());
    }

    fn wipe_and_start(&mut self, nodes: &[i32]) {
        ids(nodes).into_iter().for_each(|id| self.wipe(id).unwrap());
        ids(nodes).into_iter().for_each(|id| self.start(id).unwrap());
        self.wait(6);
    }
}

#[test]
fn a_killed_leader_is_replaced_once_the_fetches_have_timed_out() {
    for mut lab in [dynamic(), fixed()] {
        let epoch = lab.controller_quorum().epoch();
        lab.kill(BrokerId(11)).unwrap();
        lab.wait(2);
        assert_eq!((lab.active(), lab.role(12)), (None, QuorumRole::Candidate));
        assert_eq!(lab.client().describe_quorum().unwrap_err().kind, ErrorKind::NotController);
        lab.wait(1);
        assert!(matches!(lab.active(), Some(12 | 13)));
        assert_eq!(lab.controller_quorum().epoch(), LeaderEpoch(epoch.0 + 1));

        let successor = lab.active();
        lab.bring_back(11);
        assert_eq!((lab.active(), lab.role(11)), (successor, QuorumRole::Follower));
        assert_eq!(lab.row(), "leader=1 replicas=1,2,3 isr=1,2,3");
    }
}

#[test]
fn a_broker_that_wakes_does_not_hasten_an_election() {
    let mut lab = dynamic();
    lab.pause(BrokerId(4)).unwrap();
    lab.kill(BrokerId(11)).unwrap();
    lab.resume(BrokerId(4)).unwrap();
    lab.wait(2);
    assert_eq!(lab.active(), None);
}

#[test]
fn a_leader_that_is_stopped_hands_over_within_a_second() {
    let mut lab = dynamic();
    lab.stop(BrokerId(11)).unwrap();
    lab.wait(1);
    assert!(matches!(lab.active(), Some(12 | 13)));
}

#[test]
fn an_absent_voter_falls_behind_and_loses_to_a_longer_log() {
    let mut lab = dynamic();
    lab.crash(13);
    let quorum = lab.client().describe_quorum().unwrap();
    let is_level = |it: &QuorumReplica| it.progress.unwrap().0 == quorum.high_watermark;
    assert_eq!(quorum.voters.iter().map(is_level).collect::<Vec<_>>(), [true, true, false]);
    assert_eq!(quorum.observers.iter().map(|it| it.id).collect::<Vec<_>>(), ids(&[1, 2, 3, 4]));

    lab.crash(11);
    lab.bring_back(13);
    assert_eq!(lab.active(), Some(12));
}

#[test]
fn without_a_majority_writes_go_on_and_changes_are_refused() {
    let mut lab = dynamic();
    lab.lose_majority();
    lab.wait(60);
    let receipt = lab.write(5, Acks::All).unwrap();
    assert_eq!(lab.client().acknowledgement(&orders(0), receipt), Some(Ok(())));

    let topic = ConfigResource::Topic("orders".into());
    let refusals = [
        lab.configure(topic, "retention.ms", "1000"),
        lab.client().delete_topic("orders"),
        lab.client().reassign_partition(&orders(0), &ids(&[3, 2, 1]), true),
        lab.client().elect_leader(&orders(0), ElectionType::Preferred),
        lab.client().unregister_broker(BrokerId(4)),
        lab.client().update_features(&[], false),
    ];
    assert_eq!(refusals.map(|it| it.unwrap_err().kind), [ErrorKind::NotController; 6]);

    lab.bring_back(12);
    assert_eq!(lab.client().delete_topic("orders"), Ok(()));
}

#[test]
fn a_dead_partition_leader_is_replaced_a_whole_session_after_the_majority_is_back() {
    let mut lab = dynamic();
    lab.lose_majority();
    lab.kill(BrokerId(1)).unwrap();
    lab.wait(120);
    lab.bring_back(12);
    assert!(lab.active().is_some());
    assert_eq!(lab.row(), "leader=1 replicas=1,2,3 isr=1,2,3");
    lab.wait(9);
    assert_eq!(lab.row(), "leader=2 replicas=1,2,3 isr=2,3");
}

#[test]
fn without_a_majority_a_dead_follower_stays_in_the_isr_and_holds_up_acknowledgements() {
    let mut lab = dynamic();
    lab.lose_majority();
    lab.kill(BrokerId(3)).unwrap();
    let receipt = lab.write(5, Acks::All).unwrap();
    lab.wait(120);
    assert_eq!(lab.row(), "leader=1 replicas=1,2,3 isr=1,2,3");
    assert_eq!(lab.client().acknowledgement(&orders(0), receipt), None);

    lab.bring_back(13);
    lab.wait(10);
    assert_eq!(lab.row(), "leader=1 replicas=1,2,3 isr=1,2");
    assert_eq!(lab.client().acknowledgement(&orders(0), receipt), Some(Ok(())));
}

#[test]
fn a_broker_waits_a_minute_to_register() {
    let mut lab = dynamic();
    lab.shut_down(4);
    lab.lose_majority();
    lab.start(BrokerId(4)).unwrap();
    lab.wait(50);
    assert_eq!(lab.node(4).process(), Process::Starting);

    let mut in_time = lab.clone();
    in_time.bring_back(12);
    in_time.wait(3);
    assert_eq!(in_time.node(4).standing(), RegistrationState::Active);

    lab.wait(12);
    assert_eq!(lab.node(4).process(), Process::Crashed);
    let timed_out = EventKind::Broker(BrokerId(4), BrokerEvent::RegistrationTimedOut);
    assert!(lab.events().iter().any(|event| event.kind == timed_out));
}

#[test]
fn a_controlled_shutdown_waits_five_minutes_for_a_controller() {
    let mut lab = dynamic();
    lab.lose_majority();
    lab.stop(BrokerId(1)).unwrap();
    lab.wait(290);
    assert_eq!(lab.node(1).process(), Process::Stopping);

    let mut in_time = lab.clone();
    in_time.bring_back(12);
    in_time.wait(3);
    assert_eq!(in_time.node(1).process(), Process::Stopped);
    assert_eq!(in_time.row(), "leader=2 replicas=1,2,3 isr=2,3");

    lab.wait(11);
    assert_eq!(lab.node(1).process(), Process::Stopped);
    assert_eq!(lab.row(), "leader=1 replicas=1,2,3 isr=1,2,3");
}

#[test]
fn a_combined_node_takes_its_vote_and_its_replicas_with_it() {
    let mut lab = Lab::deployed(COMBINED);
    assert_eq!((lab.node(1).roles(), lab.node(4).roles()), (Roles::Combined, Roles::Broker));
    assert_eq!(lab.connect("broker-1", 9093), Ok(Endpoint::Controller));
    assert_eq!(lab.connect("broker-4", 9093), Err(ConnectError::Refused));
    lab.crash(1);
    lab.wait(3);
    assert_eq!(lab.row(), "leader=2 replicas=1,2,3 isr=2,3");

    lab.crash(2);
    assert_eq!((lab.active(), &*lab.row()), (None, "leader=2 replicas=1,2,3 isr=2,3"));

    // Its controller restores the majority that its broker needs in order to register.
    lab.bring_back(1);
    lab.wait(15);
    assert_eq!(lab.row(), "leader=3 replicas=1,2,3 isr=1,3");
}

#[test]
fn a_new_controller_observes_until_it_is_added_and_then_counts() {
    let mut lab = dynamic();
    lab.launch_controller(14);
    assert_eq!(lab.role(14), QuorumRole::Observer);
    assert_eq!(lab.add_voter(14), Ok(()));
    assert_eq!(lab.add_voter(14), Err(ErrorKind::DuplicateVoter));
    assert_eq!((lab.voters(), lab.controller_quorum().majority()), (vec![11, 12, 13, 14], 3));
    lab.crash(12);
    assert_eq!(lab.active(), Some(11));
    lab.crash(14);
    assert_eq!(lab.active(), None);
}

#[test]
fn a_controller_that_is_down_cannot_be_added() {
    let mut lab = dynamic();
    lab.launch_controller(14);
    lab.crash(14);
    assert_eq!((lab.add_voter(14), lab.voters()), (Err(ErrorKind::Timeout), vec![11, 12, 13]));
}

#[test]
fn a_dynamic_voter_is_a_disk_so_the_old_one_must_be_removed_first() {
    let mut lab = dynamic();
    let old = lab.directory_id(13);
    lab.wipe_and_start(&[13]);
    assert_eq!(lab.role(13), QuorumRole::Observer);
    assert_eq!(lab.add_voter(13), Err(ErrorKind::DuplicateVoter));
    assert_eq!(lab.remove_voter(13, lab.directory_id(13)), Err(ErrorKind::VoterNotFound));
    assert_eq!((lab.remove_voter(13, old), lab.add_voter(13)), (Ok(()), Ok(())));
    lab.crash(11);
    assert!(lab.active().is_some());
}

#[test]
fn a_leader_that_is_removed_resigns_and_observes() {
    let mut lab = dynamic();
    assert_eq!(lab.remove_voter(11, lab.directory_id(11)), Ok(()));
    lab.wait(1);
    assert!(matches!(lab.active(), Some(12 | 13)));
    assert_eq!(lab.role(11), QuorumRole::Observer);
}

#[test]
fn removing_a_live_voter_can_cost_the_majority() {
    let mut lab = dynamic();
    lab.crash(13);
    assert_eq!(lab.remove_voter(12, lab.directory_id(12)), Err(ErrorKind::Timeout));
    assert_eq!((lab.active(), lab.voters()), (None, vec![11, 13]));
    lab.bring_back(13);
    assert_eq!(lab.active(), Some(11));
}

#[test]
fn the_last_voter_cannot_be_removed() {
    let mut lab = Lab::deployed("controller = [{id = 11}]");
    assert_eq!(lab.remove_voter(11, lab.directory_id(11)), Err(ErrorKind::VoterNotFound));
}

#[test]
fn a_static_voter_is_an_id_so_it_votes_with_a_new_disk_and_cannot_be_removed() {
    let mut lab = fixed();
    lab.wipe_and_start(&[13]);
    assert_eq!(lab.role(13), QuorumRole::Follower);
    assert_eq!(lab.remove_voter(13, lab.directory_id(13)), Err(ErrorKind::UnsupportedVersion));
    assert_eq!(lab.add_voter(13), Err(ErrorKind::UnsupportedVersion));
}

#[test]
fn a_controller_that_a_static_quorum_does_not_list_cannot_boot() {
    let mut lab = fixed();
    lab.launch_controller(14);
    let failure = lab.node(14).boot_failure().unwrap();
    assert!(failure.message.contains("node id 14 must be included in the set of voters"));
}

#[test]
fn a_static_quorum_becomes_dynamic_only_with_every_voter_present() {
    let mut lab = fixed();
    lab.crash(13);
    assert_eq!(lab.make_dynamic(), Err(ErrorKind::InvalidUpdateVersion));
    lab.bring_back(13);
    assert_eq!(lab.make_dynamic(), Ok(()));
    assert_eq!(lab.controller_quorum().kind(), QuorumKind::Dynamic);
    lab.launch_controller(14);
    assert_eq!(lab.add_voter(14), Ok(()));

    // Its config still lists three voters, but the log knows better.
    lab.wipe_and_start(&[13]);
    assert_eq!(lab.role(13), QuorumRole::Observer);
}

#[test]
fn two_empty_static_voters_elect_one_of_themselves_and_lose_the_metadata() {
    let mut lab = fixed();
    lab.kill(BrokerId(11)).unwrap();
    lab.wipe_and_start(&[12, 13]);
    assert!(matches!(lab.active(), Some(12 | 13)));
    assert_eq!((lab.topics().count(), lab.node(1).process()), (0, Process::Crashed));
    lab.bring_back(1);
    assert_eq!(
        (lab.node(1).standing(), &*lab.listing(1)),
        (RegistrationState::Active, "orders-0-stray;")
    );
}

#[test]
fn two_empty_dynamic_voters_elect_nobody() {
    let mut lab = dynamic();
    lab.wipe_and_start(&[12, 13]);
    lab.wait(60);
    assert_eq!((lab.active(), lab.topics().count()), (None, 1));
}

#[test]
fn controllers_that_have_all_lost_their_disks_begin_one_empty_cluster() {
    let mut upgraded = fixed();
    upgraded.make_dynamic().unwrap();
    for (mut lab, voters) in [(dynamic(), 1), (fixed(), 3), (upgraded, 3)] {
        lab.wipe_and_start(&[11, 12, 13]);
        assert!(lab.active().is_some());
        assert_eq!((lab.voters().len(), lab.topics().count()), (voters, 0));
        assert!(lab.controllers().all(|it| it.quorum_role() != Some(QuorumRole::Absent)));
    }
}

#[test]
fn controllers_that_are_formatted_for_absent_voters_elect_nobody() {
    let mut lab = Lab::unpacked("broker = [{id = 1}]\ncontroller = [{id = 11}, {id = 12}]");
    for (id, voter) in [(11, 21), (12, 22)] {
        let config = lab.node(id).config().clone();
        let listener = config.controller_listener().unwrap();
        let mut format = Format::new(lab.cluster_id().clone(), lab.features());
        format.initial_voters = Some(vec![Voter::new(BrokerId(voter), Some(Uuid(7)), listener)]);
        lab.format(BrokerId(id), &config, &format).unwrap();
        lab.launch(BrokerId(id)).unwrap();
    }
    lab.wait(10);
    assert_eq!((lab.active(), lab.node(11).process()), (None, Process::Running));
}

#[test]
fn a_broker_may_have_the_usual_id_of_the_controller() {
    let mut lab = Lab::from_toml(
        "version = 1
        broker = [{id = 9000}, {id = 9001}]
        topic = [{name = 'orders', replicas = [[9000, 9001]]}]",
    );
    assert_eq!((CONTROLLER_ID, lab.active()), (BrokerId(9000), Some(9002)));
    lab.crash(9000);
    assert_eq!(lab.row(), "leader=9001 replicas=9000,9001 isr=9001");
}
