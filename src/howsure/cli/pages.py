"""The commands that write files for people: a report, a handout, and a copy of the notebooks."""

import importlib.util
import shlex
import shutil
from pathlib import Path

import click

import howsure
from howsure._base.result import written
from howsure._base.words import count, listed
from howsure.cli.common import PAGES, VERBATIM, output_file

EXTRA = (
    "It comes with the extra howsure[notebooks]. In howsure's folder, run: "
    "pip install '.[notebooks]'"
)
TOPICS = {
    "backtest": "sizing",
    "comparison": "regression",
    "bisection": "bisection",
    "streak": "sizing",
}


@click.command()
@click.argument("journals", nargs=-1, required=True)
@click.option("-o", "--output", default="report.html", show_default=True, **output_file(*PAGES))
@click.option("--title", default="How sure are we?", show_default=True)
@click.option("--verbatim", is_flag=True, help=VERBATIM)
def report(journals: tuple[str, ...], output: Path, title: str, verbatim: bool) -> None:
    """Write a page for maintainers, as HTML or Markdown, from the JOURNALS of earlier jobs."""
    from howsure._run import journal

    results = []
    for path in journals:
        kind = journal.read(path).kind
        if kind not in TOPICS:
            raise ValueError(f"{path} is the journal of a {kind}; upgrade howsure to read it.")
        results.append(importlib.import_module(f"howsure.{TOPICS[kind]}").load(path))
    click.echo(f"Wrote {howsure.report(output, *results, title=title, verbatim=verbatim)}")


@click.command()
@click.argument("notebook", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("-o", "--output", help="By default, beside the notebook.", **output_file(".html"))
def handout(notebook: Path, output: Path | None) -> None:
    """Run NOTEBOOK, and write it as one offline page on which each main slider still moves."""
    if not all(map(importlib.util.find_spec, ["nbconvert", "ipykernel"])):
        raise ValueError(f"A handout needs Jupyter. {EXTRA}")
    from howsure._display.handout import page

    file = output or notebook.with_suffix(".html")
    written(page.handout(notebook), file)
    click.echo(f"Wrote {file}")


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def notebooks(folder: Path) -> None:
    """Copy the notebooks and their data into FOLDER. No file is ever overwritten."""
    package = Path(__file__).parents[1]
    source = package / "notebooks"
    if not source.is_dir():  # in a checkout
        source = package.parents[1] / "notebooks"
    files = [path.relative_to(source) for path in sorted(source.rglob("*")) if path.is_file()]
    files = [file for file in files if not any(part[0] in "._" for part in file.parts)]
    kept = [file for file in files if (folder / file).exists() or (folder / file).is_symlink()]
    for file in set(files) - set(kept):
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / file, folder / file)
    click.echo(f"Copied {count(len(files) - len(kept), 'file')} to {folder}.")
    if kept:
        click.echo(f"Left your own {listed([str(file) for file in kept], 3)} as they were.")
    lab = "jupyter lab --config=jupyter_config.py 00_start.ipynb"
    if not importlib.util.find_spec("jupyterlab"):
        click.echo(f"They need JupyterLab. {EXTRA}")
    click.echo(f"Open them with: cd {shlex.quote(str(folder))} && {lab}")


COMMANDS = [report, handout, notebooks]
