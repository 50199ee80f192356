"""What real commands' endings mean, and that every job takes them the same way."""

import json

import pytest

from howsure._run import commands, judge, tallies


@pytest.mark.parametrize(
    ("script", "word"),
    [
        ("true", "passed"),
        ("exit 1", "failed"),
        ("exit 124", "failed"),
        ("exit 125", "skipped"),
        ("no-such-program", "not started"),
        ("/", "not started"),
        ("ulimit -c 0; kill -SEGV $$", "crashed"),
        ("exit 255", "crashed"),
        ("kill -KILL $$", "killed"),
        ("exit 137", "killed"),
        ("kill -TERM $$", "interrupted"),
        ("exit 130", "interrupted"),
    ],
)
def test_the_word_for_each_ending(script, word):
    assert judge.of_test(commands.run(script), tallies.Tally()).word == word


def test_a_time_out_counts_whatever_the_exit_code():
    assert judge.ending(commands.run("sleep 60", timeout=0.05), [137]) == "timed out"


@pytest.mark.parametrize("script", ["exit 134", "ulimit -c 0; kill -ABRT $$"])
def test_the_user_may_say_that_a_crash_is_a_failure(script):
    assert judge.ending(commands.run(script), [134]) == "failed"


CARGO = "test result: ok. {} passed; 0 failed; {} ignored; 0 measured; 1 filtered out\n"
MAVEN = "[WARNING] Tests run: 2, Failures: 0, Errors: 0, Skipped: {}"
NO_GO_TESTS = "testing: warning: no tests to run\nPASS\n"


def events(*outputs):
    found = ({"Action": "output", "Package": name, "Output": text} for name, text in outputs)
    return "\n".join(json.dumps(event, separators=(",", ":")) for event in found)


@pytest.mark.parametrize(
    ("text", "code", "word"),
    [
        (CARGO.format(0, 0) * 2, 0, "skipped"),
        (CARGO.format(0, 1), 0, "skipped"),
        (CARGO.format(1, 0) + CARGO.format(0, 0), 0, "passed"),
        (CARGO.format(0, 0), 101, "failed"),  # The next program crashed.
        ("  Summary [ 0.1s] 1 test run: 1 passed (1 slow, 1 flaky), 25 skipped", 0, "failed"),
        (
            "  Summary [ 0.1s] 0 tests run: 0 passed, 2 skipped\nerror: no tests to run",
            4,
            "skipped",
        ),
        ("ok  \ta\t0.1s [no tests to run]\n?   \tb\t[no test files]", 0, "skipped"),
        ("ok  \ta\t0.1s [no tests to run]\nok  \tb\t0.1s", 0, "passed"),
        ("--- SKIP: TestA (0.00s)\nPASS\nok  \ta\t0.1s", 0, "skipped"),
        ('{"Action":"output","Output":"--- SKIP: TestA (0.00s)\\n"}', 0, "skipped"),
        ("ok  \ta\t(cached)", 0, "skipped"),
        ("Ran 2 tests in 0.1s\n\nOK (skipped=1, expected failures=1)", 0, "skipped"),
        ("Ran 2 tests in 0.1s\n\nOK (skipped=1)", 0, "passed"),
        ("Ran 1 test in 0.1s\n\nFAILED (errors=1)\nRan 1 test in 0.1s\n\nOK", 0, "failed"),
        ("Tests:       3 skipped, 3 total", 0, "skipped"),
        ("Tests:       2 skipped, 1 passed, 3 total", 0, "passed"),
        ("      Tests  2 skipped (2)", 0, "skipped"),
        ("      Tests  1 passed | 1 skipped (2)", 0, "passed"),
        ("  1 flaky\n    cart.spec.ts:3:1\n  2 passed (3s)", 0, "failed"),
        ("  0 passing (1ms)\n  1 pending", 0, "skipped"),
        ("# pass 0\n# fail 0\n# cancelled 0\n# skipped 1\n# todo 0", 0, "skipped"),
        (MAVEN.format(2), 0, "skipped"),
        (MAVEN.format(0), 0, "passed"),
        (MAVEN.format("0, Flakes: 1"), 0, "failed"),
        ("> Task :app:test UP-TO-DATE", 0, "skipped"),
        ("No test matches the given testcase filter `x` in a.dll", 0, "skipped"),
        ("Passed!  - Failed:     0, Passed:     2, Skipped:     0, Total:     2", 0, "passed"),
        ("No tests were found!!!", 0, "skipped"),
        ("    Test #1: a ...***Failed  0.1 sec\n1/1 Test #1: a ...   Passed  0.1 sec", 0, "failed"),
        ("[  PASSED  ] 0 tests.", 0, "skipped"),
        ("0 examples, 0 failures", 0, "skipped"),
        ("//shop:test   FLAKY, failed in 1 out of 2 in 0.1s", 0, "failed"),
        ("> Task :test NO-SOURCE\n> Task :testClasses UP-TO-DATE", 0, "skipped"),
        ("> Task :a:test NO-SOURCE\n> Task :b:test\n", 0, "passed"),
        ("> Task :app:testDebugUnitTest FROM-CACHE", 0, "skipped"),
        ("> Task :test\n2 tests completed, 1 failed\nBUILD SUCCESSFUL", 0, "failed"),
        ("[INFO] Tests are skipped.", 0, "skipped"),
        ("Total tests: 1\n    Skipped: 1\n Total time: 1 Seconds", 0, "skipped"),
        ("Total tests: 1\n     Passed: 1\n Total time: 1 Seconds", 0, "passed"),
        ("  total: 1\n  failed: 0\n  succeeded: 0\n  skipped: 1", 0, "skipped"),
        ("      Tests  no tests", 0, "skipped"),
        ("  1 flaky\r\n  2 passed (3s)\r\n", 0, "failed"),
        ("DONE 2 runs, 2 tests, 1 failure in 0.5s", 0, "failed"),
        ("DONE 1 tests, 1 skipped in 0.5s", 0, "skipped"),
        (f"{NO_GO_TESTS}ok  \ta\t0.1s", 0, "skipped"),  # in the package's own folder
        (NO_GO_TESTS, 0, "skipped"),  # from a test binary
        (f"--- PASS: TestA (0.00s)\n{NO_GO_TESTS}ok  \ta\t0.1s [no tests to run]", 0, "skipped"),
        (f"{NO_GO_TESTS}ok  \ta\t0.1s\n--- PASS: TestB (0.00s)\nok  \tb\t0.1s", 0, "passed"),
        ("--- PASS: TestA (0.00s)\n    --- SKIP: TestA/x (0.00s)\nok  \ta\t0.1s", 0, "skipped"),
        ("--- PASS: TestA (0.00s)\n    --- PASS: TestA/x (0.00s)\nok  \ta\t0.1s", 0, "passed"),
        ("printed--- FAIL: TestA (0.00s)\nFAIL\nFAIL\ta\t0.1s", 0, "failed"),
        (events(("a", "?   \ta\t[no test files]\n")), 0, "skipped"),
        (events(("a", "--- PASS: TestA (0.00s)\n"), ("a", NO_GO_TESTS)), 0, "skipped"),
        (
            events(
                ("a", "--- PASS: TestA (0.00s)\n"),
                ("b", NO_GO_TESTS),
                ("b", "ok  \tb\t1s\n"),
                ("a", "ok  \ta\t1s\n"),
            ),
            0,
            "passed",
        ),
        (" LOGGING RETRY ERRORS  pays\n RETRY 1 \nTests:       1 passed, 1 total", 0, "failed"),
        ("> Task :integrationTest UP-TO-DATE", 0, "skipped"),
        ("> Task :javaPreCompileDebugUnitTest UP-TO-DATE\n> Task :test\n", 0, "passed"),
        ("All good", 0, "passed"),
    ],
)
def test_what_each_runners_summary_means(text, code, word):
    run = commands.Run(code, text, "")
    assert judge.of_test(run, tallies.printed(text), fresh=True).word == word


@pytest.mark.parametrize(("name", "unseen"), [("test/cart.mjs", True), ("pays", False)])
def test_a_file_that_node_passes_as_a_whole_shows_no_test(name, unseen):
    counts = "tests 1", "suites 0", "pass 1", "fail 0", "cancelled 0", "skipped 0", "todo 0"
    text = "\n# ".join([f"ok 1 - {name}", *counts])
    outcome = judge.of_test(commands.Run(0, text, ""), tallies.printed(text))
    assert (outcome.word, outcome.unseen) == ("passed", unseen)
