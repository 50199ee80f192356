"""What real commands' endings mean, and that every job takes them the same way."""

import pytest

from howsure._run import commands, judge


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
        ("echo '1 passed, 1 skipped in 0.1s'", "passed"),
        ("echo '== 2 skipped in 0.1s =='", "skipped"),
        ("echo '1 passed, 1 rerun in 0.1s'", "failed"),
        (r"printf 'ok  \tshop\t0.1s [no tests to run]\n'", "skipped"),
    ],
)
def test_the_word_for_each_ending(script, word):
    assert judge.of_test(commands.run(script)).word == word


def test_a_time_out_counts_whatever_the_exit_code():
    assert judge.ending(commands.run("sleep 60", timeout=0.05), [137]) == "timed out"


@pytest.mark.parametrize("script", ["exit 134", "ulimit -c 0; kill -ABRT $$"])
def test_the_user_may_say_that_a_crash_is_a_failure(script):
    assert judge.ending(commands.run(script), [134]) == "failed"
