"""The statistics, on NumPy arrays. No Django here.

A cluster is the transcripts of one vignette, or a lone transcript, which intervals treat as one unit.
"""
