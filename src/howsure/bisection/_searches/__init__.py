"""Each search as a state, the one loop that drives them, and what their results share."""
