"""Which method does best? Tune each alike, score it on the rest, and call a tie a tie."""
