"""A long job in JupyterLab, from a notebook that lies in the repository under test."""

import shutil

import nbformat
from playwright.sync_api import expect

JOB = """from howsure import regression
regression.compare_revisions(".", command="sleep 0.3", journal=True)"""


def test_an_interrupted_job_stops_run_all_and_resumes_after_a_save(page, lab, copy, repo, cache):
    repo.commit("Start", {"notes": ""})
    folder = shutil.copytree(repo.path, copy / "mine")
    job = f"import os; os.environ['XDG_CACHE_HOME'] = {str(cache.parent)!r}\n{JOB}"
    cells = [nbformat.v4.new_code_cell(code) for code in (job, "print('Carried', 'on')")]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / "job.ipynb")
    page.goto(lab("mine/job.ipynb"))
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )

    def do(command):
        page.evaluate(f"void window.jupyterapp.commands.execute('{command}')")

    output = page.locator(".jp-OutputArea").first
    for said in "values settled", "Resuming the":
        do("notebook:run-all-cells")
        expect(output).to_contain_text(said)
        expect(output).to_contain_text("values settled")
        expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
        do("notebook:interrupt-kernel")
        expect(output).to_contain_text("Interrupted. The runs so far")
        expect(output).to_contain_text("Inconclusive")
        for unwanted in "Traceback", "values settled", "Carried on":
            expect(page.locator(".jp-Notebook")).not_to_contain_text(unwanted)
        page.evaluate("window.jupyterapp.shell.currentWidget.context.save()")
