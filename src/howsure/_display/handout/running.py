"""Running a notebook from its first cell to its last. The file stays as it is."""

import os
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpecManager, NoSuchKernel
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbclient.output_widget import OutputWidget
from nbconvert.preprocessors import ExecutePreprocessor

from howsure._base.words import quoted
from howsure._display.handout import kernel

EXTENSION = f"--IPKernelApp.extra_extensions={kernel.__name__}"


class _SilentOutput(OutputWidget):
    """Takes an Output widget's text, as nbclient's does, but tells the kernel nothing.

    A message that is sent while a cell's reply is awaited can make ZeroMQ miss that reply for good.
    """

    def sync_state(self) -> None:
        pass


def executed(path: Path) -> Any:
    """The notebook with fresh outputs, or an error that names the first cell that failed."""
    notebook = _read(path)
    runner = ExecutePreprocessor(timeout=None, startup_timeout=600)  # type: ignore[no-untyped-call]
    runner.nb, runner.resources = notebook, {"metadata": {"path": str(path.parent)}}
    runner.coalesce_streams = True  # A line that is written over then shows only its last state.
    runner.widget_registry = {"@jupyter-widgets/output": {"OutputModel": _SilentOutput}}
    runner.km = _kernel(notebook)
    if runner.km.kernel_name == NATIVE_KERNEL_NAME:
        runner.extra_arguments = [EXTENSION]
    # With the notebook's name, its figures start from the settings that are stored for it.
    environment = os.environ | {"JPY_SESSION_NAME": str(path.absolute())}
    environment.pop("MPLBACKEND", None)  # The kernel then chooses the one that draws in a cell.
    runner.reset_execution_trackers()
    try:
        with (
            open(os.devnull, "w") as nowhere,
            runner.setup_kernel(cleanup_kc=True, env=environment, stdout=nowhere, stderr=nowhere),
        ):
            for place, cell in enumerate(notebook.cells):
                problem = _problem(runner, cell, place)
                if problem:
                    line = quoted(cell.source.strip().partition("\n")[0])
                    raise ValueError(
                        f"No page was written: cell {place + 1} of {path.name}, which starts "
                        f"with {line}, failed. {problem}"
                    )
    except NoSuchKernel as error:
        raise ValueError(f"{path.name} needs the kernel {error.name}; install it.") from None
    return notebook


def _read(path: Path) -> Any:
    try:
        notebook = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)  # type: ignore[no-untyped-call]
    except (ValueError, TypeError, AttributeError, nbformat.ValidationError):
        raise ValueError(f"{path} is not a Jupyter notebook, or is damaged.") from None
    for cell in notebook.cells:
        cell.outputs = []  # A cell that is not run again shows nothing.
    return notebook


def _kernel(notebook: Any) -> AsyncKernelManager:
    """For Python, the one that runs howsure, whatever kernel the notebook was saved with."""
    named = notebook.metadata.get("kernelspec", {})
    if named.get("language", "python").lower() != "python":
        return AsyncKernelManager(kernel_name=named["name"])
    only_ours = KernelSpecManager(kernel_dirs=[])
    return AsyncKernelManager(kernel_name=NATIVE_KERNEL_NAME, kernel_spec_manager=only_ours)


def _problem(runner: ExecutePreprocessor, cell: Any, place: int) -> str:
    """Run a cell, and say what went wrong."""
    try:
        runner.execute_cell(cell, place)
    except DeadKernelError:
        return "The kernel died."
    except CellExecutionError as error:
        return f"{error.ename}: {error.evalue}"
    failures = (output.get("data", {}).get(kernel.FAILURE) for output in cell.outputs)
    return next(filter(None, failures), "")
