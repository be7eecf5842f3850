//! A cluster, a plan for it and a throttle, all drawn from a seed.

use kdrill::{Assumption, Batch, Export, Import, Setting};
use rand_core::{RngCore, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde_json::{Value, json};

use crate::generator::{Layout, Recipe};

/// From this seed on, a cluster also draws its fetchers, its consumers and the speed of its disks,
/// and one in two has a daily peak.
const FIRST_VARIED_SEED: u64 = 100_000;
/// From this one on, it also has twice the brokers, and ten times the partitions and the data.
const FIRST_LARGE_SEED: u64 = 200_000;

pub(crate) struct Case {
    import: Import,
    pub(crate) throttle: Option<u64>,
}

impl Case {
    pub(crate) fn draw(seed: u64) -> Self {
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        let mut below = |count: u32| random.next_u32() % count;
        let (unit, size) = if seed < FIRST_LARGE_SEED { (3, 1) } else { (6, 10) };
        let (brokers, bytes) = (unit * (2 + below(2)), (size * 20_000_000_000) << below(8));
        let partitions = size as usize * (100 + below(100) as usize);
        let mut layout =
            Recipe { seed, brokers, partitions, bytes, ..Recipe::default() }.generate();
        let rows = match below(3) {
            0 => part_of_reshuffle(&layout, 1 + below(8) as usize),
            // A broker's heir is in its rack.
            1 => handing_over(&layout, |_, id| if id == 1 { 4 } else { id }),
            _ => {
                layout.add_brokers(3);
                let heir = |id: u32| brokers + 1 + (id - 1) % 3;
                handing_over(&layout, |row, id| if (row + id) % 5 == 0 { heir(id) } else { id })
            }
        };
        let mut exports = layout.exports();
        exports.push(Export::new(
            "plan.json",
            json!({ "version": 1, "partitions": rows }).to_string(),
        ));
        let mut import = Import::read(&exports).unwrap();
        // One copy of the data is written anew in half a day to four days.
        let traffic = bytes / 3 / (43_200 << below(4));
        import.assume(Assumption::Traffic, &traffic.to_string()).unwrap();
        let share = traffic as f64 / f64::from(brokers);
        let throttle =
            (below(8) > 0).then(|| (share * 1.5_f64.powi(below(12) as i32) / 2.0) as u64);
        if seed >= FIRST_VARIED_SEED {
            let mut assume = |what, value: String| import.assume(what, &value).unwrap();
            assume(Assumption::Fetchers, (1 << below(4)).to_string());
            assume(Assumption::FanOut, below(4).to_string());
            assume(Assumption::DiskSpeed, format!("{} MB/s", 60 << below(4)));
            if below(2) == 0 {
                let (factor, begins) = (1.5 + f64::from(below(4)) / 2.0, below(24));
                let ends = (begins + 2 + below(11)) % 24;
                assume(Assumption::Peak, format!("{factor}x {begins:02}:00-{ends:02}:00"));
            }
        }
        Self { import, throttle }
    }

    pub(crate) fn batch(&self) -> Batch {
        open(self.import.clone())
    }

    /// The least throttle supposes that nothing else is in the way, however long the move takes.
    pub(crate) fn on_ample_hardware(&self) -> Batch {
        let mut import = self.import.clone();
        import.assume(Assumption::Disk, "1 PB").unwrap();
        import.assume(Assumption::Network, "100 Gbit/s").unwrap();
        import.assume(Assumption::DiskSpeed, "10 GB/s").unwrap();
        open(import)
    }
}

fn open(import: Import) -> Batch {
    Batch::new(&Setting::Import(Box::new(import)).into()).unwrap()
}

fn part_of_reshuffle(layout: &Layout, one_in: usize) -> Vec<Value> {
    let plan: Value = serde_json::from_str(&layout.reshuffle().text).unwrap();
    plan["partitions"].as_array().unwrap().iter().step_by(one_in).cloned().collect()
}

/// Gives each replica to the broker that `heir` names for its row and its present broker.
fn handing_over(layout: &Layout, heir: impl Fn(u32, u32) -> u32) -> Vec<Value> {
    let rows = (0..).zip(layout.partitions()).filter_map(|(row, (topic, index, partition))| {
        let replicas: Vec<_> = partition.replicas.iter().map(|&id| heir(row, id)).collect();
        let entry = json!({ "topic": topic, "partition": index, "replicas": replicas });
        (replicas != partition.replicas).then_some(entry)
    });
    rows.collect()
}
