"""Finding and reading a study's transcripts by what a scorer found in them."""
