"""The user's own work survives, with files that are not the examples."""

import io
import re
import secrets
import shutil

import nbformat
import openpyxl
import pytest
from browsing import (
    FIGURE,
    command,
    download,
    opened,
    restart_and_run_all,
    run_all,
    save,
    type_in,
    upload,
)
from playwright.sync_api import expect

from howsure import sizing

IMPORTS = """from howsure import bisection
from howsure.bisection import explorers as which
from howsure.randomness import explorers as chance
from howsure.sizing import explorers as size
checks = "data/generated_checks.csv"
"""
INVENTORY = "id,seconds\n" + "".join(f"mine-{n},20\n" for n in range(700))


@pytest.fixture
def notebook(page, lab, copy):
    """Write a notebook of these cells, run it, and give its path and its figures."""

    def run(*cells):
        path = copy / f"mine-{secrets.token_hex(3)}.ipynb"
        made = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, [IMPORTS, *cells])])
        made.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(made, path)
        run_all(page, lab(path.name))
        return path, *(page.locator(FIGURE).nth(place) for place in range(len(cells)))

    return run


def saved(page, path):
    save(page)
    return [cell.outputs for cell in nbformat.read(path, 4).cells[1:]]


def test_what_is_on_screen_is_saved_and_comes_back_and_can_be_reset(page, lab, notebook):
    path, size, draws = notebook(
        "size.size()", 'chance.own_draws("a\\nb\\n" * 50, "a,1\\nb,1", tolerance=0.6, pairs=False)'
    )
    expect(draws).to_contain_text("Passed")
    before = saved(page, path)
    unsaved = "window.jupyterapp.shell.currentWidget.context.model.dirty"
    page.wait_for_function(f"!{unsaved}")
    type_in(size, "54,321")
    upload(draws, "mine.csv", "x\n" * 900 + "y\n" * 100, 1)
    draws.locator("textarea").first.fill("x,1\ny,1")
    page.keyboard.press("Tab")

    def shows_mine():
        expect(size).to_contain_text("of the 54,321 checks")
        expect(draws).to_contain_text("'x': seen 900 times")

    shows_mine()
    page.wait_for_function(unsaved)
    after = saved(page, path)
    assert "54,321" in str(after[0])
    assert ("Passed" in str(after[1]), "Failed" in str(after[1])) == (False, True)
    assert after[0][0].data["image/png"] != before[0][0].data["image/png"]
    assert "widget-view" not in path.read_text()
    restart_and_run_all(page)
    shows_mine()
    opened(page, lab(path.name))
    expect(page.locator(".jp-RenderedImage img")).to_have_count(2)
    expect(page.get_by_text("model not found")).to_have_count(0)
    expect(page.locator(".jp-OutputArea").nth(1)).to_contain_text("54,321")
    assert command(page, "notebook:run-all-cells")
    shows_mine()
    draws.get_by_text("Back to the example").click()
    expect(draws).to_contain_text("Passed: 100 draws")
    restart_and_run_all(page)
    draws.get_by_text("Bring mine back").click()
    shows_mine()
    size.get_by_text("Back to the example").click()
    expect(size).to_contain_text("of the 2,000 checks")
    restart_and_run_all(page)
    expect(size).to_contain_text("of the 2,000 checks")


def test_one_inventory_serves_every_figure_and_its_plan_gives_the_bound(page, lab, notebook, copy):
    path, plan, budget, results = notebook(
        "mine = size.plan(checks, seed=1, reseed=True)\nmine",
        "size.budget(checks)",
        'size.own_results("id,result\\na,pass", "id,result\\na,pass", plan=mine)',
    )
    first = plan.locator("input[type=text]").last.input_value()
    upload(plan, "my checks.csv", INVENTORY)
    for figure in plan, budget:
        expect(figure).to_contain_text("of the 700 checks")
    assert download(budget, "Download the ids").startswith(b"mine-")
    file = download(plan, "Download the plan")
    chosen = sizing.read_plan(io.BytesIO(file))
    assert f"{chosen.seed:,}" != first
    passing = "id,result\n" + "".join(f"{check},pass\n" for check in chosen.checks)

    upload(results, "old.csv", passing)
    expect(results).to_contain_text("Got the old results. Now upload the new results.")
    expect(results.get_by_role("button", name="Save PNG")).to_be_disabled()
    upload(results, "new.csv", passing, 1)
    expect(results).to_contain_text(re.compile(r"No check regressed.*of the 700 checks are broken"))
    upload(results, "new.csv", passing.replace("pass", "oops", 1), 1)  # as long, and named alike
    expect(results).to_contain_text("the outcome is 'oops'")
    assert [[*output.data] for output in saved(page, path)[2]] == [["text/plain"]]
    upload(results, "new.csv", passing.replace("pass", "fail", 1), 1)
    expect(results).to_contain_text(f"1 check regressed: {chosen.checks[0]}")

    path.rename(path := path.with_name(f"renamed-{path.name}"))
    run_all(page, lab(path.name))
    expect(plan).to_contain_text(f"The seed is {chosen.seed}.")
    plan.get_by_text("Back to the example").click()
    expect(budget).to_contain_text("of the 2,000 checks")
    expect(results).to_contain_text("did not come from a random plan")
    upload(results, "plan.csv", file, 2)
    expect(results).to_contain_text(re.compile(r"1 check regressed.*of the 700 checks are broken"))

    # The line of code under the figure makes it again, anywhere in the notebook's folder.
    start, _, call = results.get_by_text("import explorers").inner_text().partition("; ")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(copy)
        exec(start, space := {})
        assert "plan.csv" in call
        expect(results).to_contain_text(str(eval(call, space)))


OWN = """import howsure
@howsure.live(total=(100, 10_000), way=["up", "down"], grid=True)
def minutes(ax, total=736, way="up", grid=False):
    ax.plot([0, total], [0, total / 60] if way == "up" else [total / 60, 0])
    ax.grid(grid)
    return f"{total} checks take {total / 60:.1f} minutes, going {way}."
minutes"""


def test_a_figure_of_ones_own_keeps_faith(page, lab, notebook, copy):
    path, figure, table = notebook(OWN, 'which.own_builds("build,result\\na,pass\\nb,fail")')
    upload(table, "b.csv", "build,result\nx,pass\ny,\nz,fail")
    expect(table).to_contain_text("Test y next")
    assert "(0)" not in table.inner_text()
    type_in(figure, "6,000")
    figure.locator("select").select_option("down")
    expect(figure).to_contain_text(said := "6000 checks take 100.0 minutes, going down.")
    assert b'class="frame"' in download(figure, "Save HTML")

    page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(figure.get_by_role("alert")).to_contain_text("these controls do nothing")
    assert figure.locator("select").evaluate("e => !!e.closest('[inert]')")

    save(page)
    (copy / "elsewhere").mkdir(exist_ok=True)
    shutil.copy(path, copy / "elsewhere/copied.ipynb")
    opened(page, lab("elsewhere/copied.ipynb"))
    expect(page.locator(".jp-RenderedImage img")).to_have_count(2)
    assert command(page, "notebook:run-all-cells")
    expect(figure).to_contain_text(said)
    expect(table).to_contain_text("Your b.csv is no longer kept")
    page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    expect(figure.get_by_role("alert")).to_be_visible()


def test_by_hand_is_kept_and_a_double_click_is_one_verdict(page, notebook):
    _, search, table = notebook(
        "which.by_hand(range(101), known={0: True, 100: False})",
        'which.own_builds("build,result\\na,pass\\nb,fail")',
    )
    expect(search).to_contain_text("Test 50. How is it?")
    good = search.get_by_role("button", name="Good")
    good.dblclick(delay=100)
    expect(search).to_contain_text("Test 75. How is it?")
    search.get_by_role("button", name="Bad").click()
    expect(search).to_contain_text("Test 62. How is it?")

    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in ["Build", "Result"], ["007", "pass"], ["008", None], ["009", "fail"]:
        book.active.append(row)
    book.save(file)
    upload(table, "builds.xlsx", file.getvalue())
    expect(table).to_contain_text("Test 008 next")
    box = table.locator("textarea")
    box.fill(box.input_value().replace("008,", "008,fail"))
    page.keyboard.press("Tab")
    expect(table).to_contain_text("The culprit is 008")
    restart_and_run_all(page)
    expect(search).to_contain_text("Test 62. How is it?")
    expect(table).to_contain_text("The culprit is 008")


SLOW = """import time
from howsure import live, sizing
drawn = []
def answer(total=100):
    drawn.append(time.sleep(1))
    return sizing.recommend(total, len(drawn))
live(answer, total=range(100, 200))"""


def test_a_drag_draws_the_newest_value_and_queues_nothing(page, notebook):
    _, figure = notebook(SLOW)
    handle = figure.locator(".noUi-handle")
    handle.evaluate(
        """handle => { for (let n = 0; n < 40; n++)
            handle.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"})) }"""
    )
    expect(figure).to_contain_text("140 checks")
    assert int(re.search(r"If (\d+) or more", figure.inner_text())[1]) <= 4


def test_the_terminal_has_the_command_and_a_cell_finds_its_journal(page, notebook, repo):
    for n in range(4):
        repo.commit(f"Step {n}", {"n": str(n)})
    notebook("")
    notebook_id = page.evaluate("window.jupyterapp.shell.currentWidget.id")
    command(page, "terminal:create-new")
    page.locator(".xterm-screen").click()
    done = repo.path / ".git/done"
    page.keyboard.type(f"cd {repo.path}; howsure bisect main~3 main -- grep '[01]' n > {done}\n")
    for _ in range(900):
        if done.exists() and "culprit" in done.read_text():
            break
        page.wait_for_timeout(100)
    page.evaluate("id => window.jupyterapp.shell.activateById(id)", notebook_id)
    page.locator(".jp-Cell .cm-content").last.fill("print(bisection.load())")
    assert command(page, "notebook:run-all-cells")
    expect(page.locator(".jp-OutputArea").last).to_contain_text("Step 2")


def test_an_interrupted_job_ends_in_a_sentence_and_goes_on(page, notebook, tmp_path):
    log = tmp_path / "log"
    script = f"x={tmp_path}; echo $1 >> $x/log; test $1 != c -o -e $x/log.go || sleep 600"
    job = f"print(sizing.backtest(list('abcd'), 'true', {script!r}, journal='{tmp_path}/runs'))"
    notebook("from howsure import sizing", "")
    page.locator(".jp-Cell .cm-content").last.fill(job)
    page.evaluate("void window.jupyterapp.commands.execute('notebook:run-all-cells')")
    while not (log.exists() and "c" in log.read_text()):
        page.wait_for_timeout(100)
    page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.session.kernel.interrupt()")
    output = page.locator(".jp-OutputArea").last
    expect(output).to_contain_text("Interrupted")
    expect(output).not_to_contain_text("Traceback")
    log.with_suffix(".go").touch()
    assert command(page, "notebook:run-all-cells")
    expect(output).to_contain_text("Of 4 checks: 4 same")
    assert log.read_text().split() == list("abccd")
