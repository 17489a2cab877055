"""The review queue: sending what a judge found to clinicians, and what they made of it."""
