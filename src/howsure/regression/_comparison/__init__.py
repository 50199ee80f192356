"""What a comparison is asked, what it finds, and how that is said."""
