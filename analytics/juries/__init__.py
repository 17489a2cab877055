"""Making a jury from the clinicians' ratings on the tuning split. `judges.juries` stores and runs it."""
