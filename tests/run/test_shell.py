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
    ("command", "warning"),
    [
        ('true "{}"', "goes through as it is"),
        ("true '--id=$1'", "goes through as it is"),
        (["true", "tests::{id}"], "goes through as it is"),
        (f"{TEST} 2>&1 | tee /dev/null", "exits with 0 even if"),
        (f"{TEST} || true", "exits with 0 even if"),
        (f"{TEST}; echo done", "exits with 0 even if"),
        (f"{TEST} &", "exits with 0 even if"),
    ],
)
def test_a_command_that_may_pass_everything_gets_a_warning(command, warning):
    with pytest.warns(UserWarning, match=f"^new .*{warning}"):
        assert warning in str(sizing.backtest(["a", "b"], "true", command))


def test_a_timed_command_whose_crash_would_look_quick_gets_a_warning(repo):
    repo.commit("Start")
    said = str(regression.compare_revisions(repo, command="false | tail -1", max_runs=2))
    assert "ends with '| tail', so it exits with 0" in said
    assert "exits with 0" in str(regression.compare("true", "false || true", max_runs=2))
