//! Runbooks that touch controllers, features and `server.properties`.

use kdrill::{OmissionReason, Sandbox, Start};

use super::operator::{attended, with_operator};
use super::production::Production;
use super::{rehearse, steps};
use crate::driver::{User, assert_has, assert_lacks};

const CONFIG: &str = "/opt/kafka/config/server.properties";

#[test]
fn an_upgrade_is_finalised() {
    let mut real = Production::of(Start::scenario("finalise-an-upgrade"));
    real.succeeds(&User::at("finalise-an-upgrade", 1).runbook());
    assert_eq!(real.cluster().features().metadata_version().to_string(), "4.3-IV0");
}

#[test]
fn a_voter_is_replaced_by_the_real_clusters_own_disk_ids() {
    let id = "replace-a-controller";
    let mut real = with_operator(Production::of(Start { seed: 7, ..Start::scenario(id) }), id);
    let before = real.cluster().controller_quorum().voters().to_vec();
    real.succeeds(&attended(&User::at(id, 4)));
    let after = real.cluster();
    assert_eq!(after.controller_quorum().present_voters().count(), 3);
    assert_ne!(after.controller_quorum().voters()[2], before[2]);
}

#[test]
fn a_controller_is_not_stopped_while_another_is_away() {
    let mut user = User(Sandbox::new(Start::cluster("production")).unwrap());
    user.enter("ssh controller-2 systemctl restart kafka; sleep 10");
    let mut real = Production::of(Start::cluster("production")).with("DEADLINE", "60");
    real.ask("lab kill controller-3; sleep 10");
    let run = real.stops(&attended(&user), "Controller 9003 is behind, away or without a vote");
    assert_lacks(&run.log, "YOUR TURN");
}

#[test]
fn a_restart_asks_for_the_edits_that_worked_and_not_for_those_that_did_not() {
    let user = rehearse(&[
        &format!(
            "ssh broker-2 'echo num.io.threads=many >> {CONFIG}; systemctl restart kafka'; sleep 10"
        ),
        &format!("ssh broker-2 'sed -i s/=many/=16/ {CONFIG}; systemctl start kafka'; sleep 20"),
        &format!("ssh broker-3 'echo num.io.threads=16 >> {CONFIG}'"),
    ]);
    let runbook = user.export_runbook();
    assert_eq!(steps(&user), ["Stop broker 2", "Start broker 2", "Wait for the ISRs"]);
    assert_has(&runbook.script, "edit_by_hand 2 'set num.io.threads=16'\n");
    assert_has(&runbook.warnings.concat(), "broker-3 has edits that no start has applied");
    assert!(runbook.omissions.iter().any(|it| it.reason == OmissionReason::ConfigEdit));
    super::production().stops(&runbook.script, "you did not confirm this");
}
