"""Running users' code: commands, checkouts, executors, the journal and the shell of a long job."""
