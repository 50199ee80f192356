"""Run the notebooks named (or all) and save them as they are committed: `make notebooks`."""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}

for path in map(Path, sys.argv[1:] or sorted(Path("notebooks").glob("*.ipynb"))):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=120, record_timing=False).execute(cwd=path.parent)
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            # Without its kernel a widget shows as an error; without the widget, as its picture.
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    nbformat.write(nbformat.from_dict(notebook), path)
    print(path)
