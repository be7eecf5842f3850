//! Replicas of one partition that differ: by their brokers' configs, or by files that were deleted.

use kdrill_sim::*;

use crate::harness::{Lab, orders};

const DATA: &str = "/var/lib/kafka/data";

/// orders-0 with four segments of one record each.
fn four_segments(replicas: &str) -> Lab {
    four_segments_after("0 MB", replicas)
}

/// The same, after data of this size.
fn four_segments_after(size: &str, replicas: &str) -> Lab {
    let mut lab = Lab::from_toml(&format!(
        "version = 1
        broker = [{{id = 1}}, {{id = 2}}, {{id = 3}}]
        config = {{'log.segment.bytes' = '1048576', 'log.retention.check.interval.ms' = '5000'}}
        topic = [{{name = 'orders', size = '{size}', replicas = [[{replicas}]]}}]"
    ));
    (0..4).for_each(|_| lab.write_large().unwrap());
    lab
}

impl Lab {
    fn write_large(&mut self) -> Result<(), ErrorKind> {
        let batch = Batch::filler(1, Bytes(600_000));
        self.client().produce(&orders(0), &batch, 1, Acks::All).map(drop).map_err(|it| it.kind)
    }

    fn replica_dir(&self, id: i32) -> PartitionDir {
        self.node(id).log_dirs().find_map(|dir| dir.entry("orders-0")).unwrap()
    }

    fn bases(&self, id: i32) -> Vec<u64> {
        self.replica_dir(id).segments().map(|segment| segment.base_offset.0).collect()
    }

    fn ends(&self) -> (u64, u64) {
        (self.first().start_offset().0, self.first().end_offset().0)
    }

    fn remove(&mut self, id: i32, base: u64, extension: &str) -> Result<(), FaultError> {
        self.delete_from_disk(BrokerId(id), DATA, &format!("orders-0/{base:020}.{extension}"))
    }

    fn configure_broker(&mut self, id: i32, name: &str, value: &str) {
        self.configure(ConfigResource::Broker(BrokerId(id)), name, value).unwrap();
    }
}

#[test]
fn only_the_leaders_limit_on_messages_counts_and_the_topics_beats_it() {
    let mut lab = four_segments("1, 2, 3");
    lab.configure_broker(2, "message.max.bytes", "1000");
    assert_eq!(lab.write_large(), Ok(()));
    lab.shut_down(1);
    assert_eq!(lab.write_large(), Err(ErrorKind::RecordTooLarge));
    lab.configure_topic("max.message.bytes", "1000000");
    assert_eq!(lab.write_large(), Ok(()));
}

#[test]
fn a_follower_with_a_shorter_retention_deletes_only_its_own_segments_until_it_leads() {
    let mut lab = four_segments("1, 2, 3");
    lab.set_line(2, "log.retention.bytes=700000");
    lab.wait(10);
    assert_eq!(lab.bases(2), [0, 1, 2, 3]);
    lab.shut_down(2);
    lab.bring_back(2);
    lab.wait(10);
    assert_eq!(lab.bases(2), [0, 1, 2, 3], "a broker first looks 30 s after its start");
    lab.wait(20);
    assert_eq!((lab.bases(1), lab.bases(2), lab.ends()), (vec![0, 1, 2, 3], vec![2, 3], (0, 4)));
    lab.shut_down(1);
    assert_eq!((lab.bases(3), lab.ends()), (vec![2, 3], (2, 4)));
}

#[test]
fn a_leaders_retention_reaches_its_followers() {
    let mut lab = four_segments("1, 2, 3");
    lab.configure_broker(1, "log.retention.bytes", "1300000");
    lab.wait(5);
    assert_eq!((lab.bases(3), lab.ends()), (vec![1, 2, 3], (1, 4)));
}

#[test]
fn a_leaders_segment_size_decides_where_its_log_rolls() {
    let mut lab = four_segments("1");
    lab.configure_broker(1, "log.segment.bytes", "100000000");
    (0..3).for_each(|_| lab.write_large().unwrap());
    assert_eq!((lab.bases(1), lab.ends()), (vec![0, 1, 2, 3], (0, 7)));
}

#[test]
fn segments_deleted_from_the_only_replica_are_lost_and_indexes_are_built_again() {
    for (bases, extension, left, ends) in [
        (&[0, 1][..], "log", &[2, 3][..], (2, 4)),
        (&[3], "log", &[0, 1, 2], (0, 3)),
        (&[0, 1, 2, 3], "log", &[0], (0, 0)),
        (&[0, 2], "index", &[0, 1, 2, 3], (0, 4)),
        (&[1], "timeindex", &[0, 1, 2, 3], (0, 4)),
    ] {
        let mut lab = four_segments("2");
        lab.shut_down(2);
        bases.iter().for_each(|&base| lab.remove(2, base, extension).unwrap());
        assert_eq!(lab.replica_dir(2).missing_files.len(), bases.len());
        lab.bring_back(2);
        assert_eq!((&lab.bases(2)[..], lab.ends()), (left, ends));
        assert_eq!(lab.replica_dir(2).missing_files, []);
    }
}

#[test]
fn a_follower_fetches_a_deleted_end_again_but_not_a_deleted_start() {
    let mut lab = four_segments("1, 2");
    lab.shut_down(2);
    [0, 3].into_iter().for_each(|base| lab.remove(2, base, "log").unwrap());
    lab.bring_back(2);
    assert_eq!((lab.bases(2), lab.ends()), (vec![1, 2, 3], (0, 4)));
    assert_eq!(lab.row(), "leader=1 replicas=1,2 isr=1,2");
}

#[test]
fn a_running_broker_keeps_a_deleted_segment_open_and_fails_when_retention_comes_to_it() {
    let mut lab = four_segments("2");
    let used = |lab: &Lab| lab.disk_use()[&BrokerId(2)];
    let before = used(&lab);
    lab.remove(2, 0, "log").unwrap();
    lab.wait(60);
    assert_eq!((used(&lab), lab.ends()), (before, (0, 4)));
    assert_eq!(lab.client().fetch(&orders(0), Offset(0)).unwrap().count(), 4);

    let mut stopped = lab.clone();
    stopped.shut_down(2);
    assert_eq!(used(&stopped), Bytes(before.0 / 4 * 3));

    lab.configure_topic("retention.bytes", "1300000");
    lab.wait(5);
    assert_eq!(lab.node(2).process(), Process::Crashed);
}

#[test]
fn a_file_that_is_not_there_and_a_gap_in_a_log_are_refused() {
    let mut lab = four_segments("2");
    assert!(matches!(lab.remove(2, 9, "log"), Err(FaultError::NoSuchPath(_))));
    assert!(matches!(lab.remove(2, 1, "log"), Err(FaultError::NotSimulated(_))));
    assert_eq!(lab.remove(2, 1, "index"), Ok(()));
    assert!(matches!(lab.remove(2, 1, "index"), Err(FaultError::NoSuchPath(_))));
}

#[test]
fn a_move_to_another_disk_does_not_bring_back_what_a_follower_has_deleted() {
    let mut lab = Lab::with("log_dirs = ['/a', '/b']", "replicas = [[1, 2]]\nsize = '3 GB'");
    lab.configure_broker(2, "log.retention.bytes", "1000");
    lab.wait(300);
    let kept = lab.bases(2);
    assert!(kept.len() < lab.bases(1).len());
    lab.client().alter_replica_log_dir(BrokerId(2), &orders(0), "/b").unwrap();
    lab.wait(100);
    assert_eq!((lab.bases(2), &*lab.listing(2)), (kept, ";orders-0;"));
}

#[test]
fn the_files_of_expired_segments_stay_as_they_were_whatever_then_happens_to_the_log() {
    let mut lab = four_segments("1, 2, 3");
    let before = Vec::from_iter(lab.replica_dir(2).segments());
    lab.configure_topic("retention.bytes", "1200000");
    lab.wait(35);
    assert_eq!(lab.bases(2), [2, 3]);
    assert_eq!(lab.replica_dir(2).expired_segments, before[..2]);

    lab.configure_topic("retention.bytes", "-1");
    lab.write_large().unwrap();
    assert_eq!(lab.replica_dir(2).expired_segments, before[..2]);
    lab.wait(60);
    assert_eq!(lab.replica_dir(2).expired_segments, []);
}

#[test]
fn the_files_of_expired_segments_stay_as_they_were_under_a_leader_that_keeps_less() {
    let mut lab = four_segments_after("5 MB", "1, 2, 3");
    let before = Vec::from_iter(lab.replica_dir(3).segments());
    lab.configure_broker(2, "log.retention.bytes", "1300000");
    lab.wait(35);
    lab.configure_broker(1, "log.retention.bytes", "5000000");
    lab.wait(5);
    assert_eq!(lab.replica_dir(3).expired_segments, before[..2]);
    lab.shut_down(1);
    assert_eq!(lab.replica_dir(3).expired_segments, before[..2]);
}
