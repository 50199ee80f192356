"""Two sets of results that are on disk: `compare` reads them, and `verdicts` tests them."""
