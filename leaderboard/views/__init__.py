"""The pages of a leaderboard. The same ones serve the public, a partner and a draft."""
