"""Which build did it, when results repeat?"""
