"""Run the notebooks named (or all) and save them as they are committed: `make notebooks`."""

import os
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from howsure._display.saving import keep_pictures

os.environ.pop("JPY_SESSION_NAME", None)  # which would bring in someone's own settings
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}

for path in map(Path, sys.argv[1:] or sorted(Path("notebooks").glob("*.ipynb"))):
    notebook = nbformat.read(path, as_version=4)
    # Printed text arrives in more pieces on a slow machine, so the pieces are joined.
    client = NotebookClient(notebook, timeout=120, record_timing=False, coalesce_streams=True)
    client.execute(cwd=path.parent)
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    keep_pictures({"type": "notebook", "content": notebook})
    nbformat.write(nbformat.from_dict(notebook), path)
    print(path)
