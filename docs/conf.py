"""Sphinx's settings for `make docs`. pytest imports this file too, so it only defines names."""

import re
from typing import Any

project = "howsure"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]

html_theme = "furo"
html_title = "howsure"
html_show_copyright = False

myst_heading_anchors = 3  # the same anchors as on GitHub
myst_enable_extensions = ["attrs_inline"]
default_role = "literal"  # in a docstring, `name` is code, as it is in Markdown

autodoc_default_options = {"members": True, "imported-members": True, "inherited-members": True}
autodoc_typehints = "none"  # the docstrings give each type in words
autosummary_generate = False
add_module_names = False
numpydoc_show_class_members = False  # autodoc lists them already
numpydoc_class_members_toctree = False
toc_object_entries_show_parents = "hide"


def list_names(app: Any, what: str, name: str, obj: Any, options: Any, lines: list[str]) -> None:
    """Open each module's reference with a table of the names in its `__all__`."""
    if what == "module":
        lines += ["", ".. autosummary::", "   :nosignatures:", ""]
        lines += [*(f"   {member}" for member in sorted(obj.__all__)), ""]


def link_to_handouts(app: Any, page: str, source: list[str]) -> None:
    """On the site, a link to a notebook leads to the page that `lessons.py` makes of it."""
    notebook = r"\]\(\.\./notebooks/(\w+)\.ipynb(#[\w-]+)?\)"
    source[0] = re.sub(notebook, r"](lessons/\1.html\2){.external}", source[0])


def setup(app: Any) -> None:
    app.connect("source-read", link_to_handouts)
    app.connect("autodoc-process-docstring", list_names, priority=900)  # after numpydoc
