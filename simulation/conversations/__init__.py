"""A simulated patient in conversation with each configuration under test."""
