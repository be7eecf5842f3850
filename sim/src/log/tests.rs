//! The run arithmetic, checked against a log that stores every batch.

use proptest::prelude::*;

use super::*;

const NOW: Timestamp = Timestamp::START;

fn writer(epoch: u32, segment: u64) -> Writer {
    Writer {
        epoch: LeaderEpoch(epoch),
        roll: RollPolicy { size: Bytes(segment), age: Duration::MAX },
    }
}

fn log_of(runs: &[(u32, u64)]) -> Log {
    let mut log = Log::default();
    for &(epoch, count) in runs {
        log.append(&Batch::filler(1, Bytes(30)), count, writer(epoch, 1000), NOW, NOW);
    }
    log
}

#[test]
fn batches_have_the_sizes_that_kafka_writes() {
    let hello = Record { value: Some(b"hello".to_vec()), ..Record::default() };
    assert_eq!(Batch::size_of(&[hello]), Bytes(73));
    assert_eq!(Batch::filler(1, Bytes(5)).size(), Bytes(73));
    assert_eq!(Batch::filler(1, Bytes(1_000_000)).size(), Bytes(1_000_072));
    assert_eq!(Batch::filler(16, Bytes(1000)).size(), Bytes(16_205));
}

#[test]
fn logs_agree_up_to_the_end_of_their_last_common_epoch() {
    let agreed = |follower, leader| log_of(follower).agreement_with(&log_of(leader), NOW).offset.0;
    assert_eq!(agreed(&[(0, 3)], &[(0, 5), (1, 2)]), 3);
    assert_eq!(agreed(&[(0, 7)], &[(0, 5), (1, 4)]), 5);
    assert_eq!(agreed(&[(0, 2), (1, 6)], &[(0, 4), (2, 9)]), 2);
    assert_eq!(agreed(&[(0, 4)], &[(3, 9)]), 0);
}

#[test]
fn a_terabyte_of_traffic_is_one_run() {
    let mut log = Log::default();
    log.set_flow(
        ByteRate(100_000_000),
        &Batch::filler(1, Bytes(930)),
        writer(0, 1_000_000_000),
        NOW,
    );
    let later = NOW + Duration::from_secs(10_000);
    assert_eq!(log.size(later), Bytes(1_000_000_000_000));
    assert_eq!((log.runs.len(), log.segments(later).count()), (1, 1000));
}

proptest! {
    #[test]
    fn segments_roll_as_if_each_batch_were_appended_alone(
        writes in prop::collection::vec((0..400u64, 0..30u64, 300..2000u64), 0..8),
        keep in 0..20_000u64,
    ) {
        let mut log = Log::default();
        let mut files = vec![(0, 0)];
        let mut offset = 0;
        for (value, count, segment) in writes {
            let batch = Batch::filler(2, Bytes(value));
            log.append(&batch, count, writer(0, segment), NOW, NOW);
            for _ in 0..count {
                let active = files.last().unwrap().1;
                if active > 0 && active + batch.size().0 > segment {
                    files.push((offset, 0));
                }
                files.last_mut().unwrap().1 += batch.size().0;
                offset += 2;
            }
        }
        let listed = |log: &Log| log.segments(NOW).map(|s| (s.base_offset.0, s.size.0)).collect::<Vec<_>>();
        prop_assert_eq!(listed(&log), files.clone());

        while files.len() > 1 && files[1..].iter().map(|file| file.1).sum::<u64>() > keep {
            files.remove(0);
        }
        log.advance_start(log.retained_start(None, Some(Bytes(keep + 1)), |_| Offset(offset), NOW), NOW);
        prop_assert_eq!(listed(&log), files);
    }

    #[test]
    fn a_time_finds_the_first_batch_written_from_then_on(
        rate in 1..50_000u64, span in 1..20_000u64, asked in 0..21_000u64, closed: bool,
    ) {
        let mut log = Log::default();
        log.set_flow(ByteRate(rate), &Batch::filler(1, Bytes(30)), writer(0, 1000), NOW);
        let (now, time) = (Timestamp(NOW.0 + span), Timestamp(NOW.0 + asked));
        if closed {
            log.stop_flow(now);
        }
        let earlier = log.runs.first().map_or(0, |run| {
            (0..run.batches(now)).filter(|&index| run.written_at(index) < time).count()
        });
        prop_assert_eq!(log.first_written_from(time, now).offset, Offset(earlier as u64));
    }
}
