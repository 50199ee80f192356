"""Which checks to run on two versions, running them, and the verdict."""
