"""A reader for each tool's results. `formats` lists them."""
