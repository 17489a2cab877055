"""What is done to a study or an import as a whole: undoing, archiving, deleting and copying."""
