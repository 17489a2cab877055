"""The actions of `calibrant judge`. Each module has `HELP`, `add_arguments(parser)` and `run(study, args, note)`."""
