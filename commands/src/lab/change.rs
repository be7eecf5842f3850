//! The verbs of `lab` that add nodes and traffic.

use kdrill_shell::regex::{Regex, Syntax};
use kdrill_sim::ByteRate;
use kdrill_sim::spec::{BrokerSpec, ControllerSpec};

use crate::{Context, Failure};

pub(super) fn add(cx: &Context, id: &str, [rack, role]: [Option<&str>; 2]) -> Result<(), Failure> {
    let id =
        id.parse().map_err(|_| Failure::new(format!("'{id}' is not a broker id, such as 7")))?;
    let added = match (role, rack) {
        (None | Some("broker"), _) => {
            let spec = BrokerSpec { id, rack: rack.map(String::from), ..BrokerSpec::default() };
            cx.cluster_mut().add_broker(&spec)
        }
        (Some("controller"), None) => {
            cx.cluster_mut().add_controller(&ControllerSpec::new(id, None))
        }
        (Some("controller"), Some(_)) => return Err(Failure::new("a controller has no rack")),
        (Some(other), _) => {
            return Err(Failure::new(format!(
                "'{other}' is not a role; there are broker and controller"
            )));
        }
    };
    added.map_err(Failure::new)
}

pub(super) fn load(cx: &Context, pattern: &str, rate: &str) -> Result<(), Failure> {
    let parsed = rate.parse().map(ByteRate).or_else(|_| rate.parse());
    let rate = parsed
        .map_err(|_| Failure::new(format!("'{rate}' is not a rate, such as 2000000 or 2MB/s")))?;
    let regex = Regex::new(pattern, Syntax::Extended)
        .map_err(|why| Failure::new(format!("{pattern}: {why}")))?;
    let mut cluster = cx.cluster_mut();
    let names = cluster.topics().map(|topic| topic.name().to_owned());
    let topics: Vec<_> = names.filter(|name| regex.matches_whole(name)).collect();
    if topics.is_empty() {
        return Err(Failure::new(format!("no topic matches '{pattern}'")));
    }
    topics.iter().try_for_each(|topic| cluster.set_traffic(topic, rate)).map_err(Failure::new)
}
