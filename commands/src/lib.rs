//! The programs that the simulated shell can run.
