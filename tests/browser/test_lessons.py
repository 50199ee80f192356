"""A learner makes a guess and does an exercise, in JupyterLab."""

from playwright.sync_api import expect


def opened(page, lab):
    page.goto(lab("02_how_many_checks.ipynb"))
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )


def run_all(page):
    assert page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")


def test_the_answer_to_a_guess_is_hidden_until_it_is_asked_for(page, lab):
    opened(page, lab)
    result = page.locator(".jp-OutputArea-output details").first
    answer = page.locator(".jp-MarkdownOutput details").first
    for step in (lambda _: None), run_all:  # as it is committed, and then as it runs
        step(page)
        for fold, text in (result, "36% simulated"), (answer, "one time in three"):
            expect(fold.locator("summary")).to_be_visible()
            expect(fold).to_contain_text(text)
            assert text not in page.locator(".jp-Notebook").inner_text()
    for fold, text in (result, "36% simulated"), (answer, "one time in three"):
        fold.locator("summary").click()
        expect(fold.get_by_text(text)).to_be_visible()


def test_an_exercise_nudges_and_accepts_its_pasted_solution(page, lab):
    opened(page, lab)
    run_all(page)
    cell = page.locator(".jp-CodeCell").last
    said = cell.locator(".jp-OutputArea-output")
    expect(said).to_contain_text("Put your answer in place of the dots")

    def enter(code):
        cell.locator(".cm-content").click()
        page.keyboard.press("ControlOrMeta+A")
        page.keyboard.insert_text(code)
        page.keyboard.press("ControlOrMeta+Enter")

    enter('answer = 20\nlesson.check("smallest bug", answer)')
    expect(said).to_contain_text("Not yet: that is too low.")
    solution = page.locator(".jp-MarkdownOutput details").last
    expect(solution.locator("pre")).to_be_hidden()
    solution.locator("summary").click()
    enter(solution.locator("pre").inner_text())
    expect(said).to_have_text("Right!")
