"""What drives any of the searches: a function, a git repository or a person, and the journal."""
