//! `kafka-cluster`

use kdrill_sim::Node;

use super::Tool;
use super::args::ValueType::Integer;
use super::args::argparse::{Parser, Subcommand};
use super::args::{Args, BOOTSTRAP_CONTROLLER, BOOTSTRAP_SERVER, COMMAND_CONFIG, Need, Opt};
use super::client::{AdminClient, Settings};
use super::failure::{self, Outcome};
use super::java::Exception;
use super::jvm::Jvm;

const SERVER: &Opt = &BOOTSTRAP_SERVER.short('b').labelled("BOOTSTRAP_SERVER").need(Need::OneOf);
const CONTROLLER: &Opt =
    &BOOTSTRAP_CONTROLLER.short('C').labelled("BOOTSTRAP_CONTROLLER").need(Need::OneOf);
const OLD_CONFIG: &Opt = &Opt::text("config", "CONFIG", "The old name of --command-config.");
const CONFIG: &Opt = &COMMAND_CONFIG.short('c').labelled("COMMAND_CONFIG");
const ID: &Opt =
    &Opt::text("id", "ID", "The broker to forget.").short('i').of(Integer).need(Need::Required);
const FENCED: &Opt =
    &Opt::flag("include-fenced-brokers", "Also list brokers that are registered but down.");

pub(super) const TOOL: Tool = Tool {
    name: "kafka-cluster",
    summary: "list brokers, unregister one, or print the cluster's id",
    options: &[],
    subcommands: &[
        Subcommand {
            name: "cluster-id",
            help: "Print the id of the cluster.",
            options: &[SERVER, CONTROLLER, OLD_CONFIG, CONFIG],
        },
        Subcommand {
            name: "unregister",
            help: "Forget a broker, whatever it still holds.",
            options: &[SERVER, CONTROLLER, OLD_CONFIG, CONFIG, ID],
        },
        Subcommand {
            name: "list-endpoints",
            help: "Print each node's address, rack and state.",
            options: &[SERVER, CONTROLLER, OLD_CONFIG, CONFIG, FENCED],
        },
    ],
    main: |jvm| Box::pin(main(jvm)),
    report: failure::message_and_trace,
};

async fn main(jvm: &Jvm) -> Outcome {
    let (subcommand, args) =
        Parser::new(jvm, "Works on the cluster as a whole.").parse_subcommand()?;
    if args.has(OLD_CONFIG) && args.has(CONFIG) {
        return Err(Exception::new(
            "net.sourceforge.argparse4j.inf.ArgumentParserException",
            "--config and --command-config cannot be specified together.",
        )
        .into());
    }
    let config = args.renamed(jvm, OLD_CONFIG, CONFIG);
    let admin =
        AdminClient::new(jvm, Settings::load(jvm, args.value(config)?).await?.aimed(&args)?)?;
    match subcommand {
        "cluster-id" => {
            let id = admin.call("listNodes", |admin| Ok(admin.describe_cluster_id())).await?;
            jvm.println(format_args!("Cluster ID: {id}"));
        }
        "unregister" => {
            let id = args.number(ID)?.unwrap_or_default();
            admin.unregister_broker(id).await?;
            jvm.println(format_args!("Broker {id} is no longer registered."));
        }
        _ => list_endpoints(jvm, &args, &admin).await?,
    }
    Ok(())
}

async fn list_endpoints(jvm: &Jvm, args: &Args, admin: &AdminClient<'_>) -> Outcome {
    let of_controllers = args.has(CONTROLLER);
    if of_controllers && args.has(FENCED) {
        let message =
            "The option --include-fenced-brokers is only supported with --bootstrap-server option";
        return Err(Exception::illegal_argument(message).into());
    }
    let nodes = match admin.nodes(args.has(FENCED)).await {
        Err(failure) if failure.unwrapped().class.ends_with(".UnsupportedVersionException") => {
            jvm.println(failure.unwrapped().message());
            return Ok(());
        }
        nodes => nodes?,
    };
    let host_width = nodes.iter().map(|node| node.host.len()).max().unwrap_or(100);
    let rack_width =
        nodes.iter().filter_map(|node| Some(node.rack.as_ref()?.len())).max().unwrap_or(10);
    let row = |[id, host, port, rack, state, kind]: [&str; 6]| {
        let state = if of_controllers { String::new() } else { format!("{state:10} ") };
        jvm.println(format_args!(
            "{id:10} {host:host_width$} {port:10} {rack:rack_width$} {state}{kind:15}"
        ));
    };
    row(["ID", "HOST", "PORT", "RACK", "STATE", "ENDPOINT_TYPE"]);
    for Node { id, host, port, rack, fenced } in &nodes {
        let state = if *fenced { "fenced" } else { "unfenced" };
        let kind = if of_controllers { "controller" } else { "broker" };
        row([
            &id.to_string(),
            host,
            &port.to_string(),
            rack.as_deref().unwrap_or("null"),
            state,
            kind,
        ]);
    }
    Ok(())
}
