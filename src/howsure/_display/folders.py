"""Keeps this machine's folders out of what is shared."""

import os
import re
from pathlib import Path
from typing import Any

_FOLDER = re.compile(r"(?<![\w./:])/(?:[^\s/]+/)+")


def without_folders(text: str) -> str:
    """The text without this machine's folders, which the name of a check may begin with."""
    return _FOLDER.sub(lambda found: "…/" if os.path.isdir(found[0]) else found[0], text)


def with_short_paths(value: Any) -> Any:
    """The value, with each absolute path in it cut down to what lies below the current folder."""
    if type(value) is dict:
        return {key: with_short_paths(each) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(with_short_paths, value))
    if not isinstance(value, str | Path) or not os.path.isabs(value) or "\n" in str(value):
        return value
    path, here = Path(value), Path.cwd()
    return str(path.relative_to(here)) if path.is_relative_to(here) else path.name
