"""The notebook to start from, on a suite that is not the example."""

from browsing import FIGURE, move_a_slider, restart_and_run_all, run_all, type_in, upload
from playwright.sync_api import expect

from howsure import sizing

CASES = [f'<testcase classname="mine" name="t{n}" time="{1 if n else 900}"/>' for n in range(300)]


def test_an_uploaded_suite_reaches_the_saved_decision_through_a_restart(page, lab, copy):
    run_all(page, lab("sizing_session.ipynb"))
    durations, budgets, decision = (page.locator(FIGURE).nth(place) for place in range(3))
    upload(durations, "mine.xml", f"<testsuite>{''.join(CASES)}</testsuite>")
    expect(durations).to_contain_text("All 300 checks take 40.0 minutes")
    type_in(decision, "8")
    expect(decision).to_contain_text("239 of the 300 checks")  # It follows with no cell run again.

    restart_and_run_all(page)
    expect(decision).to_contain_text("A budget of 8 min buys 96% confidence: backtest 239 of")
    assert sizing.read_plan(copy / "sizing-plan.csv").left_out == ["mine.t0"]
    assert "It leaves out the slowest: mine.t0." in (copy / "sizing-report.html").read_text()
    assert move_a_slider(budgets, 3)
