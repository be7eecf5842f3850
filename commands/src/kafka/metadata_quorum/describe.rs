//! `kafka-metadata-quorum describe`

use kdrill_sim::{QuorumDescription, QuorumReplica, Uuid};

use crate::kafka::client::AdminClient;
use crate::kafka::failure::Outcome;
use crate::kafka::java::{Exception, listed};
use crate::kafka::jvm::Jvm;

/// What Kafka prints for an offset or a time that the leader does not know.
const UNKNOWN: i64 = -1;

async fn ask(admin: &AdminClient<'_>) -> Result<QuorumDescription, Exception> {
    admin.call("describeMetadataQuorum", |admin| admin.describe_quorum()).await
}

fn log_end(replica: &QuorumReplica) -> i64 {
    replica.progress.map_or(UNKNOWN, |(offset, _)| offset.0.cast_signed())
}

/// The leader has all that there is.
fn lag(quorum: &QuorumDescription, replica: &QuorumReplica) -> i64 {
    quorum.voters.iter().map(log_end).max().unwrap_or(UNKNOWN) - log_end(replica)
}

pub(super) async fn status(jvm: &Jvm, admin: &AdminClient<'_>) -> Outcome {
    let cluster_id = admin.call("listNodes", |admin| Ok(admin.describe_cluster_id())).await?;
    let quorum = ask(admin).await?;
    let hindmost = quorum.voters.iter().min_by_key(|voter| log_end(voter));
    let lag_time =
        hindmost.and_then(|voter| voter.progress).map(|(_, at)| jvm.now().since(at).as_millis());
    for (title, value) in [
        ("ClusterId:", cluster_id.to_string()),
        ("LeaderId:", quorum.leader.to_string()),
        ("LeaderEpoch:", quorum.epoch.to_string()),
        ("HighWatermark:", quorum.high_watermark.to_string()),
        ("MaxFollowerLag:", hindmost.map_or(0, |voter| lag(&quorum, voter)).to_string()),
        (
            "MaxFollowerLagTimeMs:",
            lag_time.map_or(UNKNOWN.to_string(), |millis| millis.to_string()),
        ),
        ("CurrentVoters:", listed(quorum.voters.iter().map(as_json))),
        ("CurrentObservers:", listed(quorum.observers.iter().map(as_json))),
    ] {
        jvm.println(format_args!("{title:24}{value}"));
    }
    Ok(())
}

fn as_json(replica: &QuorumReplica) -> String {
    let directory = replica.directory_id.map(|id| format!(r#", "directoryId": "{id}""#));
    let endpoints =
        replica.listener.as_ref().map(|listener| format!(r#", "endpoints": ["{listener}"]"#));
    format!(
        r#"{{"id": {}{}{}}}"#,
        replica.id,
        directory.unwrap_or_default(),
        endpoints.unwrap_or_default()
    )
}

pub(super) async fn replication(jvm: &Jvm, admin: &AdminClient<'_>, shows_ages: bool) -> Outcome {
    let quorum = ask(admin).await?;
    let row = |replica: &QuorumReplica, status: &str| {
        let time = match replica.progress {
            None => UNKNOWN.to_string(),
            Some((_, at)) if shows_ages => format!("{} ms ago", jvm.now().since(at).as_millis()),
            Some((_, at)) => at.0.to_string(),
        };
        let (id, directory) =
            (replica.id.to_string(), replica.directory_id.unwrap_or(Uuid(0)).to_string());
        let (end, lag) = (log_end(replica).to_string(), lag(&quorum, replica).to_string());
        [id, directory, end, lag, time.clone(), time, status.to_owned()]
    };
    let heading = [
        "NodeId",
        "DirectoryId",
        "LogEndOffset",
        "Lag",
        "LastFetchTimestamp",
        "LastCaughtUpTimestamp",
        "Status",
    ];
    let mut rows = vec![heading.map(String::from)];
    let (leader, followers): (Vec<_>, Vec<_>) =
        quorum.voters.iter().partition(|voter| voter.id == quorum.leader);
    for (replicas, status) in [
        (leader, "Leader"),
        (followers, "Follower"),
        (quorum.observers.iter().collect(), "Observer"),
    ] {
        rows.extend(replicas.into_iter().map(|replica| row(replica, status)));
    }
    let widths: Vec<_> = (0..heading.len())
        .map(|at| rows.iter().map(|row| row[at].len()).max().unwrap_or(0))
        .collect();
    for row in &rows {
        jvm.println(
            row.iter()
                .zip(&widths)
                .map(|(cell, width)| format!("{cell:width$}\t"))
                .collect::<String>(),
        );
    }
    Ok(())
}
