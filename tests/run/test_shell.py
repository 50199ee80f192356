"""Commands that would pass everything."""

import warnings

import pytest

from howsure import regression, sizing

TEST = 'test "$1" != a'


@pytest.mark.parametrize(
    "command",
    [
        f"sh -c '{TEST}'",
        f"sh -c '{TEST}' \"$1\"",
        f"env A=1 /bin/sh -e -c '{TEST}' 2>&1",
        r'sh -c "test \"\$1\" != a"',
        "sh -c 'true' sh",
        "true # $1",
        ["sh", "-ec", TEST],
    ],
)
def test_a_command_that_cannot_get_the_id_is_refused(command):
    with pytest.raises(ValueError, match=r'[Ww]rite "\$1"'):
        sizing.backtest(["a", "b"], "true", command)


@pytest.mark.parametrize(
    "command",
    [
        f"sh -c '{TEST}' sh",
        ["sh", "-c", TEST, "sh"],
        "sh -c 'test \"$0\" != a'",
        'sh -c "test $1 != a"',
        "sh -c 'for id; do test $id != a; done' sh",
        f": '{{}}'; {TEST} # it's the id",
        'echo "$1" | grep -qv a',
        f"set -e; {TEST}; true",
    ],
)
def test_a_command_that_gets_the_id_is_left_in_peace(command):
    with warnings.catch_warnings(action="error"):
        assert sizing.backtest(["a", "b"], "true", command).regressed == ["a"]


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ('true "{}"', "not be replaced by the id"),
        ("true '--id=$1'", "not be replaced by the id"),
        (["true", "tests::{id}"], "not be replaced by the id"),
        (f"{TEST} || true", "exits with 0 even if"),
        (f"{TEST}; echo done", "exits with 0 even if"),
        (f"{TEST} &", "exits with 0 even if"),
        (["sh", "-c", f"{TEST} || true", "sh"], "exits with 0 even if"),
        (["sh", "-c", f"{TEST} | tee /dev/null", "sh"], "hides a failure"),
        (f"bash -ec '{TEST} 2>&1 | tail -1' sh", "hides a failure"),
    ],
)
def test_a_command_that_may_pass_everything_is_refused(command, reason):
    with pytest.raises(ValueError, match=f"^new .*{reason}"):
        sizing.backtest(["a", "b"], "true", command)


@pytest.mark.parametrize(
    "command",
    [
        f"{TEST} 2>&1 | tee /dev/null",
        f"{TEST} | awk 1 | cat",
        f"({TEST} | cat) && true",
        f"{TEST} || test $? = 2",
        ["bash", "-o", "pipefail", "-c", f"{TEST} | cat", "sh"],
    ],
)
def test_a_pipe_fails_if_any_part_of_it_does(command):
    assert sizing.backtest(["a", "b"], "true", command).regressed == ["a"]


@pytest.mark.parametrize("measure", [None, "cpu"])
def test_a_crash_in_a_timed_command_never_looks_quick(measure):
    with pytest.raises(ValueError, match="exited with code 1"):
        regression.compare("true", "false | tail -1", measure=measure)
    with pytest.raises(ValueError, match="exits with 0"):
        regression.compare("true", "false || true", measure=measure)


def test_a_pipe_that_its_reader_cut_off_is_explained():
    with pytest.raises(ValueError, match="stopped reading"):
        regression.compare("true", "yes | head -1")


@pytest.mark.parametrize(
    "template",
    [
        "! {} | grep ERROR",
        "! {} | grep -q ERROR",
        "if {} | grep ERROR; then exit 1; fi",
        "{} | grep ERROR; test $? = 1",
        "{} | grep ERROR && exit 1; test 1",
        "{} > /dev/null; cat /dev/null",
        "{} 2>&1 | tee /dev/null; rm -f absent",
    ],
)
def test_neither_an_inverted_pipe_nor_tidying_up_hides_a_failure(template):
    program = "sh -c 'test $0 != a || { echo ERROR; exit 1; }' \"$1\""
    result = sizing.backtest(["a", "b"], "true", template.format(program))
    assert result.statuses == {"a": "regressed", "b": "same"}
