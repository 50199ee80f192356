"""A notebook as one offline page.

`running` runs its cells, in a kernel where `kernel` shows each figure as HTML that needs no Python.
`cells` turns the prose, code and outputs into HTML, and `page` puts them together.
"""
