//! What a node reads as it starts, what keeps it from starting, and how long it takes.

use kdrill_sim::*;

use crate::harness::Lab;

const DATA: &str = "/var/lib/kafka/data";
const THIRD: BrokerId = BrokerId(3);
const OTHER_CLUSTER: &str = "MkU3OEVBNTcwNTJENDM2Qg";

/// A cluster in which broker 3 is stopped.
fn stopped() -> Lab {
    let mut lab = Lab::deployed("");
    lab.shut_down(3);
    lab
}

impl Lab {
    /// Launches broker 3 as its service would, and returns what it exits with.
    fn failed_boot(&mut self) -> String {
        let foreseen = self.node(3).check_launch().unwrap_err();
        self.launch(THIRD).unwrap();
        self.wait(4);
        let node = self.node(3);
        assert_eq!((node.process(), node.boot_failure()), (Process::Crashed, Some(&foreseen)));
        assert_eq!(node.standing(), RegistrationState::Fenced);
        foreseen.message
    }

    fn write_meta(&mut self, dir: &str, cluster_id: &str) {
        let text = format!("version=1\nnode.id=3\ncluster.id={cluster_id}\n");
        self.write_meta_properties(THIRD, dir, text.into_bytes()).unwrap();
    }

    fn seconds_to_start(&mut self) -> usize {
        self.start(THIRD).unwrap();
        let is_running = |_: &usize| {
            self.wait(1);
            self.node(3).process() == Process::Running
        };
        (1..3_600).find(is_running).unwrap()
    }
}

#[test]
fn a_bad_line_stops_the_boot_until_it_is_mended() {
    for (line, words) in [
        ("process.roles=borker", "Invalid value borker for configuration process.roles"),
        ("process.roles=", "Configuration 'process.roles' must not be empty"),
        ("node.id=7", "Stored node id 3 doesn't match previous node id 7"),
        ("node.id=-1", "Invalid value -1 for configuration node.id"),
        ("node.id=9000", "the node id 9000 must not be included in the set of voters"),
        ("broker.id=4", "You must set `node.id` to the same value as `broker.id`."),
        ("num.replica.fetchers=many", "Invalid value many for configuration num.replica.fetchers"),
        ("log.dirs=/var/lib/kafka/dat", "No readable meta.properties files found."),
        ("log.dirs=/var/lib/kafka/data,/more", "No `meta.properties` found in /more"),
        ("log.dirs=/a,,/b", "Configuration 'log.dirs' values must not be empty."),
        ("log.retention.ms=0", "log.retention.ms must be unlimited (-1) or"),
        ("listeners=broker-3:9092", "Unable to parse broker-3:9092 to a broker endpoint"),
        ("advertised.listeners=PLAINTEXT://0.0.0.0:9092", "nonroutable meta-address"),
        ("controller.quorum.voters=controller:9093", "Each entry should be in the form"),
        ("controller.quorum.voters=", "must contain a parseable set of controllers"),
        ("a=\\u12", "Malformed \\uxxxx encoding."),
    ] {
        let mut lab = stopped();
        lab.set_line(3, line);
        let message = lab.failed_boot();
        assert!(message.contains(words), "{line}: {message}");

        let installed = lab.node(3).installed_config().to_text();
        lab.write_config_file(THIRD, Some(installed.into_bytes())).unwrap();
        lab.bring_back(3);
        assert_eq!(lab.node(3).boot_failure(), None);
        assert_eq!(lab.row(), "leader=1 replicas=1,2,3 isr=1,2,3");
    }
}

#[test]
fn a_log_dir_that_is_listed_twice_counts_once() {
    let mut lab = stopped();
    lab.set_line(3, &format!("log.dirs={DATA},{DATA}"));
    lab.bring_back(3);
    assert_eq!(lab.row(), "leader=1 replicas=1,2,3 isr=1,2,3");
}

#[test]
fn a_missing_config_file_stops_the_boot() {
    let mut lab = stopped();
    lab.write_config_file(THIRD, None).unwrap();
    assert_eq!(lab.failed_boot(), CONFIG_PATH);
}

#[test]
fn an_unformatted_disk_stops_the_service_and_the_start_script_formats_it() {
    let mut lab = stopped();
    lab.delete_from_disk(THIRD, DATA, META_PROPERTIES).unwrap();
    assert_eq!(lab.failed_boot(), "No readable meta.properties files found.");
    lab.bring_back(3);
    assert_eq!(lab.node(3).standing(), RegistrationState::Active);
}

#[test]
fn disks_of_two_clusters_stop_the_boot() {
    let mut lab = Lab::deployed("hardware = {log_dirs = ['/a', '/b']}");
    lab.shut_down(3);
    lab.write_meta("/b", OTHER_CLUSTER);
    assert!(lab.failed_boot().starts_with("Invalid cluster.id in: /b/meta.properties."));
}

#[test]
fn a_broker_that_the_controllers_do_not_hear_runs_for_a_minute_and_exits() {
    let (mut foreign, mut lost) = (stopped(), stopped());
    foreign.write_meta(DATA, OTHER_CLUSTER);
    lost.set_line(3, "controller.quorum.voters=9000@nowhere:9093");
    for (mut lab, why) in
        [(foreign, Estrangement::ForeignClusterId), (lost, Estrangement::NoRouteToQuorum)]
    {
        lab.launch(THIRD).unwrap();
        lab.wait(59);
        assert_eq!(
            (lab.node(3).process(), lab.node(3).estrangement()),
            (Process::Starting, Some(why))
        );
        lab.wait(3);
        assert_eq!(lab.node(3).process(), Process::Crashed);
        assert_eq!(lab.row(), "leader=1 replicas=1,2,3 isr=1,2");
    }
}

#[test]
fn an_edit_applies_only_at_the_next_start() {
    let mut lab = Lab::deployed("");
    let racks = |lab: &mut Lab| {
        (lab.node(3).rack().map(String::from), lab.client().nodes().swap_remove(2).rack)
    };
    lab.set_line(3, "broker.rack=east");
    lab.wait(600);
    assert_eq!(racks(&mut lab), (None, None));
    lab.shut_down(3);
    lab.bring_back(3);
    assert_eq!(racks(&mut lab), (Some("east".into()), Some("east".into())));
}

#[test]
fn a_controller_decides_by_its_own_config() {
    let mut lab = Lab::deployed("");
    lab.set_line(9000, "delete.topic.enable=false");
    assert_eq!(lab.clone().client().delete_topic("orders"), Ok(()));
    lab.shut_down(9000);
    lab.bring_back(9000);
    assert!(
        lab.client().reach_controller().is_ok() && lab.client().delete_topic("orders").is_err()
    );
}

#[test]
fn a_wiped_machine_can_come_back_under_another_id() {
    let mut lab = stopped();
    lab.wipe(THIRD).unwrap();
    lab.set_line(3, "node.id=7");
    lab.bring_back(3);
    assert_eq!(lab.connect("broker-3", 9092), Ok(Endpoint::Broker(BrokerId(7))));
    assert_eq!(lab.row(), "leader=1 replicas=1,2,3 isr=1,2");
    lab.reassign(&[1, 2, 7]);
    lab.time_to_finish();
    assert_eq!(lab.row(), "leader=1 replicas=1,2,7 isr=1,2,7");
}

#[test]
fn a_dir_that_leaves_the_config_keeps_its_files_and_its_replicas_are_copied_again() {
    let mut lab = Lab::deployed("hardware = {log_dirs = ['/a', '/b']}");
    lab.shut_down(3);
    lab.set_line(3, "log.dirs=/b\nmetadata.log.dir=/a");
    lab.bring_back(3);
    let held: Vec<_> = lab.node(3).disks().map(|dir| dir.entries().len()).collect();
    assert_eq!((held, &*lab.listing(3)), (vec![1, 1], "orders-0;"));
    assert_eq!(lab.row(), "leader=1 replicas=1,2,3 isr=1,2,3");
}

#[test]
fn an_unpacked_kafka_runs_once_it_is_formatted() {
    let mut lab = Lab::unpacked("broker = [{id = 1, host = 'admin'}]\ncontroller = [{id = 1}]");
    let (id, config) = (BrokerId(1), lab.node(1).config().clone());
    lab.launch(id).unwrap();
    lab.wait(4);
    assert_eq!(lab.connect("admin", 9092), Err(ConnectError::Refused));

    let mut format = Format::new(ClusterId::new(OTHER_CLUSTER), lab.features());
    let voter = Voter::new(id, Some(Uuid(7)), config.controller_listener().unwrap());
    format.initial_voters = Some(vec![voter]);
    assert_eq!(lab.format(id, &config, &format), Ok(vec![DATA.to_owned()]));
    assert_eq!(lab.format(id, &config, &format).unwrap_err().class, Some(FORMATTER_EXCEPTION));
    lab.launch(id).unwrap();
    lab.wait(4);
    assert_eq!(lab.connect("admin", 9092), Ok(Endpoint::Broker(id)));
    assert_eq!(lab.cluster_id().to_string(), OTHER_CLUSTER);

    lab.client().auto_create_topic("orders").unwrap();
    lab.shut_down(1);
    assert_eq!(lab.node(1).process(), Process::Stopped);
    lab.bring_back(1);
    assert_eq!(lab.row(), "leader=1 replicas=1 isr=1");
}

#[test]
fn a_start_takes_longer_with_more_segments_and_much_longer_after_a_crash() {
    let holding = |size: &str| {
        let replicas = "[1, 2, 3], ".repeat(100);
        Lab::with("disk = '4 TB'", &format!("replicas = [{replicas}]\nsize = '{size}'"))
    };
    let after = |end: fn(&mut Lab, i32), mut lab: Lab| {
        end(&mut lab, 3);
        lab.seconds_to_start()
    };
    let small = after(Lab::shut_down, holding("1 GB"));
    let clean = after(Lab::shut_down, holding("1650 GB"));
    let crashed = after(Lab::crash, holding("1650 GB"));
    assert!(small <= 5 && clean >= small + 5 && crashed > 10 * clean, "{small} {clean} {crashed}");

    let mut with_more_threads = holding("1650 GB");
    with_more_threads.set_line(3, "num.recovery.threads.per.data.dir=8");
    assert!(after(Lab::crash, with_more_threads) < crashed);
}

#[test]
fn a_missing_index_makes_a_start_read_its_segment() {
    let mut lab = Lab::holding("5 GB");
    lab.shut_down(3);
    let usual = lab.clone().seconds_to_start();
    lab.delete_from_disk(THIRD, DATA, "orders-0/00000000000000000000.index").unwrap();
    assert!(lab.seconds_to_start() >= usual + 4);
}
