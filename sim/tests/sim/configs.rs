use kdrill_sim::*;

use crate::harness::Lab;

fn topic() -> ConfigResource {
    ConfigResource::Topic("orders".into())
}

#[test]
fn a_topic_inherits_through_synonyms_in_other_units() {
    let mut lab = Lab::holding("0 B");
    let retention = |lab: &mut Lab| {
        let entries = lab.client().describe_configs(&topic()).unwrap();
        let entry = entries.into_iter().find(|entry| entry.name == "retention.ms").unwrap();
        (entry.value.unwrap(), entry.source, entry.synonyms.len())
    };
    assert_eq!(retention(&mut lab), ("604800000".into(), ConfigSource::Default, 0));
    lab.configure(ConfigResource::BrokerDefaults, "log.retention.ms", "5000").unwrap();
    assert_eq!(retention(&mut lab), ("5000".into(), ConfigSource::DynamicDefaultBroker, 2));
    lab.configure_topic("retention.ms", " 7 ");
    assert_eq!(retention(&mut lab), ("7".into(), ConfigSource::DynamicTopic, 3));
}

#[test]
fn a_refused_change_has_kafkas_message_and_no_effect() {
    let broker = || ConfigResource::Broker(BrokerId(1));
    let mut lab = Lab::holding("0 B");
    let before = lab.clone();
    for (resource, name, value, message) in [
        (topic(), "nope", "1", "Unknown topic config name: nope"),
        (
            topic(),
            "retention.ms",
            "1h",
            "Invalid value 1h for configuration retention.ms: Not a number of type LONG",
        ),
        (
            topic(),
            "min.insync.replicas",
            "0",
            "Invalid value 0 for configuration min.insync.replicas: Value must be at least 1",
        ),
        (
            broker(),
            "num.partitions",
            "3",
            "Cannot update these configs dynamically: [num.partitions]",
        ),
        (
            broker(),
            "min.insync.replicas",
            "1",
            "Broker-level min.insync.replicas cannot be altered while ELR is enabled.",
        ),
        (
            ConfigResource::BrokerDefaults,
            "min.insync.replicas",
            "",
            "Cluster-level min.insync.replicas cannot be removed while ELR is enabled.",
        ),
    ] {
        assert_eq!(lab.configure(resource, name, value).unwrap_err().message, message);
    }
    assert_eq!(lab, before);
}

#[test]
fn deleting_what_is_not_set_is_no_change() {
    let mut lab = Lab::holding("0 B");
    lab.configure_topic("leader.replication.throttled.replicas", "");
    assert_eq!(lab.revision(), Lab::holding("0 B").revision());
}

#[test]
fn a_dead_brokers_config_can_be_changed_only_through_the_controller() {
    let mut lab = Lab::holding("0 B");
    lab.crash(3);
    let (resource, name) =
        (ConfigResource::Broker(BrokerId(3)), "leader.replication.throttled.rate");
    assert_eq!(lab.configure(resource.clone(), name, "1").unwrap_err().kind, ErrorKind::NoSuchNode);
    let change = ConfigChange { name: name.into(), value: Some("1".into()) };
    assert_eq!(lab.admin(Endpoint::Controller).alter_configs(&resource, &[change]), Ok(()));
}
