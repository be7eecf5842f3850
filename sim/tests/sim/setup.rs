use kdrill_sim::*;

use crate::harness::Lab;

#[test]
fn a_cluster_can_start_mid_move_with_a_broker_down() {
    let mut lab = Lab::from_toml(
        "version = 1
        broker = [
            { id = 1 }, { id = 2 }, { id = 3, down = true },
            { id = 4, dynamic_config = { 'follower.replication.throttled.rate' = '10000000' } },
        ]
        [[topic]]
        name = 'orders'
        id = 'b3JkZXJzLXNhbXBsZS0wMQ'
        replicas = [[4, 2, 3, 1], [3]]
        config = { 'follower.replication.throttled.replicas' = '0:4' }
        [[topic.partition]]
        index = 0
        size = '1 GB'
        state = { leader = 1, isr = [2, 1], adding = [4], removing = [1] }
        copy = [{ broker = 4, size = '400 MB' }]",
    );
    assert_eq!(lab.row(), "leader=1 replicas=4,2,3,1 isr=2,1 adding=4 removing=1");
    assert_eq!(lab.topic("orders").unwrap().id().to_string(), "b3JkZXJzLXNhbXBsZS0wMQ");
    assert_eq!((lab.health().offline, lab.events().count()), (1, 0));
    assert!(lab.time_to_finish().unwrap().abs_diff(60) < 5);
    assert_eq!(lab.row(), "leader=4 replicas=4,2,3 isr=2,4");
}

#[test]
fn a_description_that_does_not_hold_together_says_where() {
    for (lines, message) in [
        ("broker = []", "a cluster needs at least one broker"),
        ("broker = [{ id = 1 }, { id = 1 }]", "there already is a broker 1"),
        ("broker = [{ id = 1, host = 'a b' }]", "broker 1: \"a b\" is not a host name"),
        ("broker = [{ id = 1 }]\nconfig = { 'log.retention' = '1' }", "Kafka has no broker config log.retention"),
        (
            "broker = [{ id = 1 }]\ntopic = [{ name = 't', replicas = [[1]], size = '1 TB' }]",
            "broker 1: 1.0 TB of replicas do not fit on a disk of 500 GB",
        ),
        (
            "broker = [{ id = 1 }]
            topic = [{ name = 't', replicas = [[1]], partition = [{ index = 0, state = { leader = 1 } }] }]",
            "topic t: partition 0: its leader 1 is not in its ISR",
        ),
        (
            "broker = [{ id = 1 }, { id = 2 }, { id = 3 }]\ngroup = [{ name = 'g', topics = ['t'], members = 1 }]",
            "group g: there is no topic t",
        ),
    ] {
        let spec = toml::from_str(&format!("version = 1\n{lines}")).unwrap();
        assert_eq!(Cluster::new(&spec, 0).unwrap_err().to_string(), message);
    }
}
