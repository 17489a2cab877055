"""Do simulated patients write as real people do? Their turns and a real corpus, compared by embedding."""
