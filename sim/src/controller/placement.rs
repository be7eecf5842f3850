//! Where new replicas go: striped over racks, from random starts, blind to existing load
//! (`StripedReplicaPlacer`).

use std::collections::BTreeMap;

use crate::random::Random;
use crate::{ApiError, BrokerId, ErrorKind, limits};

pub(crate) struct Candidate<'a> {
    pub id: BrokerId,
    pub rack: Option<&'a str>,
    pub fenced: bool,
}

/// A rack's brokers, each list in the order in which it will be drawn.
#[derive(Default)]
struct Rack {
    unfenced: Vec<BrokerId>,
    fenced: Vec<BrokerId>,
}

impl Rack {
    /// Fenced brokers are drawn too, once the others are used up.
    fn nth(&self, n: usize) -> Option<BrokerId> {
        self.unfenced.iter().chain(&self.fenced).nth(n).copied()
    }

    fn rings(&mut self) -> [&mut Vec<BrokerId>; 2] {
        [&mut self.unfenced, &mut self.fenced]
    }
}

/// One replica list for each of `partitions` new partitions.
pub(crate) fn place<'a>(
    candidates: impl Iterator<Item = Candidate<'a>>,
    partitions: usize,
    replication_factor: usize,
    random: &mut Random,
) -> Result<Vec<Vec<BrokerId>>, ApiError> {
    let mut by_name: BTreeMap<Option<&str>, Rack> = BTreeMap::new();
    for Candidate { id, rack, fenced } in candidates {
        let rack = by_name.entry(rack).or_default();
        if fenced { &mut rack.fenced } else { &mut rack.unfenced }.push(id);
    }
    let mut racks: Vec<Rack> = by_name.into_values().collect();
    let unfenced: usize = racks.iter().map(|rack| rack.unfenced.len()).sum();
    let total = unfenced + racks.iter().map(|rack| rack.fenced.len()).sum::<usize>();
    check_feasible(replication_factor, unfenced, total)?;
    limits::REPLICA_LIST.allows(replication_factor)?;
    limits::PARTITIONS.allows(partitions)?;
    limits::REPLICAS.allows(partitions * replication_factor)?;

    for ring in racks.iter_mut().flat_map(Rack::rings) {
        ring.sort();
        let start = random.index(ring.len());
        ring.rotate_left(start);
    }
    let start = random.index(racks.len());
    racks.rotate_left(start);

    let next = |partition: usize| {
        if partition > 0 && partition.is_multiple_of(unfenced) {
            random.shuffle(&mut racks);
            racks.iter_mut().flat_map(Rack::rings).for_each(|ring| random.shuffle(ring));
        }
        let replicas = draw(&mut racks, replication_factor);
        racks.rotate_left(1);
        replicas
    };
    Ok((0..partitions).map(next).collect())
}

/// Takes a broker from each rack in turn, going round as often as needed, and turns the rings of
/// the racks that gave one.
fn draw(racks: &mut [Rack], count: usize) -> Vec<BrokerId> {
    let leading_rack = racks.iter().position(|rack| !rack.unfenced.is_empty()).unwrap_or(0);
    let turns = (0..).flat_map(|round| (0..racks.len()).map(move |rack| (round, rack)));
    let leader = (0, leading_rack);
    let drawn: Vec<(usize, usize, BrokerId)> = ([leader].into_iter())
        .chain(turns.filter(|&turn| turn != leader))
        .filter_map(|(round, rack)| Some((round, rack, racks[rack].nth(round)?)))
        .take(count)
        .collect();
    for &(round, rack, _) in &drawn {
        let rack = &mut racks[rack];
        if round == rack.unfenced.len() {
            rack.fenced.rotate_left(1);
        } else if round == 0 {
            rack.unfenced.rotate_left(1);
        }
    }
    drawn.into_iter().map(|(.., id)| id).collect()
}

fn check_feasible(factor: usize, unfenced: usize, total: usize) -> Result<(), ApiError> {
    let reason = if factor == 0 {
        "Invalid replication factor 0: the replication factor must be positive.".to_owned()
    } else if unfenced == 0 {
        "All brokers are currently fenced, or have all their log directories cordoned.".to_owned()
    } else if factor > total {
        format!(
            "The target replication factor of {factor} cannot be reached because only {total} broker(s) are registered or some brokers have all their log directories cordoned."
        )
    } else {
        return Ok(());
    };
    Err(ErrorKind::InvalidReplicationFactor.saying(reason))
}
