"""Making a run's calls through a provider's Batch API: in files, at half price, and within a day."""
