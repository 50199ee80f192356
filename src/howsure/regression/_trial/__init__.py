"""From runs to verdicts: a live trial with the loop that drives it, and tests on saved samples."""
