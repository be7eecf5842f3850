//! The model's rules, through its public interface. Each test's name states the rule it checks.

mod addressing;
mod clients;
mod configs;
mod disks;
mod failures;
mod forecasts;
mod harness;
mod layers;
mod limits;
mod placement;
mod reassignment;
mod setup;
mod throttles;
