//! Joins the cluster, the shell and the commands into a sandbox that can be replayed.
