"""What a page or a figure calls things, for it may show no command line and no absolute path."""

import os
from collections.abc import Iterable
from pathlib import Path


def of_version(side: str, name: str) -> str:
    """A function keeps its name. Any other name is a command."""
    return name if name.isidentifier() or name == "<lambda>" else f"the {side} command"


def of_values(names: Iterable[str], *, commands: bool) -> dict[str, str]:
    """A label for each name. With `commands`, a name may be one, as hyperfine's are."""
    labels: dict[str, str] = {}
    for number, name in enumerate(dict.fromkeys(names), 1):
        if commands and not name.replace("-", "_").isidentifier():
            labels[name] = f"command {number}"
        elif os.path.isabs(name) and os.path.isdir(Path(*Path(name).parts[:2])):  # not /api/users
            labels[name] = f"{Path(name).name} ({number})"
        else:
            labels[name] = name
    return labels
