"""The outside world: commands and private git checkouts. Knows no topic."""
