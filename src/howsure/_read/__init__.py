"""Users' files in, frames out: tables, test results and benchmark results."""
