"""What the rooms of randomness share."""
