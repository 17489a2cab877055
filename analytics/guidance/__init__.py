"""Tuning a judge: a model proposes guidance from the clinicians' notes, and a trial says whether it helps."""
