"""Making sure that a run imported the code of its own checkout. `audit/` lists the imports."""

import functools
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from howsure._run.commands import RunError
from howsure._run.git import Repository

AUDIT = Path(__file__).with_name("audit")


@dataclass(frozen=True)
class Checkout:
    """Where a version's own modules must come from, and the tree that they must not come from."""

    path: Path
    original: Path
    modules: frozenset[str]

    def audit(self, report: bytes) -> None:
        for line in os.fsdecode(report).split("\n"):
            name, _, file = line.partition("\t")
            if file and _strays(self, name, file):
                raise RunError(
                    f"it imported {name} from {file}, not from its own checkout, so both versions "
                    "would run the same code. Name the folder that holds the package with "
                    "pythonpath, or uninstall the copy that shadows it."
                )


@functools.lru_cache(maxsize=100_000)
def _strays(checkout: Checkout, module: str, file: str) -> bool:
    path = Path(file).resolve()
    if path.is_relative_to(checkout.path):
        return False
    if module in checkout.modules:
        return True
    if not path.is_relative_to(checkout.original):
        return False
    # A virtual or conda environment may lie inside the user's tree.
    return not any(
        (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
        for folder in path.parents
        if folder.is_relative_to(checkout.original) and folder != checkout.original
    ) and not {"site-packages", "dist-packages"} & set(path.parts)


def own_modules(tree: Repository, folders: Sequence[str]) -> set[str]:
    """Every dotted name by which the tree's own code could be imported."""
    files = {Path(name) for name in tree.git("ls-files", "-z").split("\0")}
    projects = {file.parent for file in files if file.name in ("pyproject.toml", "setup.py")}
    homes = {*map(Path, folders), *(p / part for p in projects for part in ("", "src", "lib"))}
    names = set()
    for file in files:
        for root in file.parents if file.suffix == ".py" else ():
            parts = file.relative_to(root).with_suffix("").parts
            # A lone file counts only where code is kept: examples/numpy.py is not numpy.
            if root / "__init__.py" not in files and (len(parts) > 1 or root in homes):
                names.add(".".join(parts).removesuffix(".__init__"))
    return {name for name in names if name.partition(".")[0] not in sys.stdlib_module_names} - {
        "__main__"
    }
