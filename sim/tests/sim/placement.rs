use std::collections::BTreeSet;

use kdrill_sim::*;
use proptest::prelude::*;

use crate::harness::Lab;

fn nodes(racks: &[(u8, bool)]) -> Vec<Node> {
    let node = |(&(rack, fenced), id): (&(u8, bool), i32)| Node {
        id: BrokerId(id),
        host: String::new(),
        port: 0,
        rack: Some(rack.to_string()),
        fenced,
    };
    racks.iter().zip(0..).map(node).collect()
}

#[test]
fn without_racks_consecutive_partitions_are_rotations() {
    let lists = propose_placement(&nodes(&[(0, false); 3]), 3, 3, 7).unwrap();
    for pair in lists.windows(2) {
        assert_eq!(pair[1], [&pair[0][1..], &pair[0][..1]].concat());
    }
}

#[test]
fn a_cordoned_broker_gets_no_new_partitions() {
    let mut lab = Lab::holding("0 B");
    lab.configure(ConfigResource::Broker(BrokerId(5)), "cordoned.log.dirs", "*").unwrap();
    lab.client().create_partitions("orders", 40, None).unwrap();
    assert_eq!(lab.listing(5), ";");
    assert_ne!(lab.listing(4), ";");
}

proptest! {
    #[test]
    fn replicas_span_as_many_racks_as_they_can_and_an_unfenced_one_leads(
        racks in prop::collection::vec((0..4u8, prop::bool::weighted(0.2)), 1..10),
        factor in 1..6usize,
        seed: u64,
    ) {
        let nodes = nodes(&racks);
        let placed = propose_placement(&nodes, 20, factor, seed);
        let feasible = factor <= nodes.len() && nodes.iter().any(|node| !node.fenced);
        prop_assert_eq!(placed.is_ok(), feasible);
        let rack_count = racks.iter().map(|rack| rack.0).collect::<BTreeSet<_>>().len();
        for replicas in placed.unwrap_or_default() {
            let of = |id: &BrokerId| racks[id.0 as usize];
            prop_assert!(!of(&replicas[0]).1);
            prop_assert_eq!(replicas.iter().collect::<BTreeSet<_>>().len(), factor);
            let spanned: BTreeSet<u8> = replicas.iter().map(|id| of(id).0).collect();
            prop_assert_eq!(spanned.len(), factor.min(rack_count));
        }
    }
}
