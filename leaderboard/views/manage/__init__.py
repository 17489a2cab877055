"""The signed-in pages: publishing, withdrawing, private configurations and tokens."""
