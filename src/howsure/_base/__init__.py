"""What every layer uses: argument checks, words and units, and what a result offers."""
