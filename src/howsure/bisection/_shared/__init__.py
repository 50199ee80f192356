"""What every search is made of: builds, steps, the reruns that confirm, and a result."""
