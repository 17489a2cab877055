"""What a study can do when its judge has not passed. Nothing here reads a verdict on the holdout."""
