"""How large a random sample of checks must be, and what a finished one proves."""
