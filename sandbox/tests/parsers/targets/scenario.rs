//! Any scenario or cluster file starts, and can then be saved and opened, or its mistake is placed.

use kdrill::{Error, Sandbox, Setting, Source};

use super::{Target, fixtures};

pub const TARGET: Target = Target {
    check,
    samples,
    vocabulary: r#"[[step]] [[step.check]] [drill] [cluster] [[broker]] [[topic]] [[topic.partition]]
        [[group]] [hardware] [config] version id name replicas size traffic record_size index state
        leader isr adding removing elr copy dir moving_to down profile host log_dirs disk network
        members rate lag wait run age true """ ''' PB B/s 0B 2 3 #"#,
};

fn samples() -> Vec<String> {
    let folders = ["scenarios", "clusters", "kafka/clusters"];
    folders.iter().flat_map(|folder| fixtures::texts(folder, "toml")).collect()
}

fn check(text: &str) {
    for setting in [Setting::Scenario, Setting::Cluster] {
        match Sandbox::new(setting(Source::File(text.to_owned())).into()) {
            Ok(sandbox) => {
                let saved = sandbox.save();
                assert_eq!(Sandbox::open(&saved).unwrap().save(), saved);
            }
            Err(Error::ScenarioFile(mistake) | Error::ClusterFile(mistake)) => {
                assert!(mistake.line.is_none_or(|line| line <= text.split('\n').count()));
                assert_ne!(mistake.message, "");
            }
            Err(other) => panic!("{other}"),
        }
    }
}
