"""What operators do, at the command line and in the console. `authority` says who may do what."""
