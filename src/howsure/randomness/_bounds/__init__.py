"""Do these draws fit a known distribution? Bounds on their counts, and how often those err."""
