import errno
import io
import os
import stat
import subprocess
import sys

import pytest

from howsure import bisection, sizing
from howsure._run import journal
from howsure._run.reopening import reopened


def write(path, *records, job=None):
    with journal.opened(path, "trial", job or {"ids": ("a", "b")}, {"seed": len(records)}) as kept:
        for record in records:
            kept.append(record)
        return kept


def test_a_journal_cut_anywhere_resumes_with_its_whole_records(tmp_path):
    path = tmp_path / "new/journal.jsonl"
    write(path, {"run": 1}, {"run": "é\n"})
    content = path.read_bytes()
    for size in range(content.index(b"\n"), len(content) + 1):
        path.write_bytes(content[:size])
        whole = [{"run": 1}, {"run": "é\n"}][: content[: size + 1].count(b"\n") - 1]
        assert write(path, {"run": 3}).details == {"seed": 2}
        assert journal.read(path).records == [*whole, {"run": 3}]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: "my notes", "not a howsure journal"),
        (lambda text: text.replace('"b"', '"c"'), "another job: they differ in 'ids'"),
        (lambda text: text.replace("trial", "search"), "journal of a search"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "upgrade howsure"),
        (lambda text: text.replace('{"run"', "{"), "line 2: the record is damaged"),
    ],
)
def test_another_file_is_refused_and_left_as_it_is(tmp_path, change, message):
    write(path := tmp_path / "journal", {"run": 1})
    path.write_text(text := change(path.read_text()))
    with pytest.raises(ValueError, match=message):
        write(path)
    assert path.read_text() == text


def test_two_jobs_cannot_share_a_journal(tmp_path):
    code = "import sys, howsure._run.journal as j; j.opened(sys.argv[1], 'k', {}, {}).__enter__()"
    with journal.opened(tmp_path / "journal", "k", {}, {}):
        journal.read(tmp_path / "journal")
        other = subprocess.run(
            [sys.executable, "-c", code, tmp_path / "journal"], capture_output=True
        )
    assert b"Another job is writing" in other.stderr


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_only_its_owner_can_read_a_journal(tmp_path, cache):
    cache.mkdir(parents=True, exist_ok=True)
    cache.chmod(0o755)
    (tmp_path / "made").touch()
    before = os.umask(0)
    try:
        unnamed = bisection.bisect(range(4), lambda build: build < 2, journal=True).journal
        write(tmp_path / "new/journal")
        write(tmp_path / "made")
    finally:
        os.umask(before)
    assert {mode(cache), mode(tmp_path / "new")} == {0o700}
    assert {mode(unnamed), mode(tmp_path / "new/journal"), mode(tmp_path / "made")} == {0o600}


class SmallDisk(io.FileIO):
    """A file on a disk that is full until another file gives up its room."""

    room, other = 1000, None

    def write(self, data):
        left = self.room + (journal.RESERVE if self.other.closed else 0) - self.seek(0, os.SEEK_END)
        if left <= 0:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return super().write(data[:left])


def test_a_full_disk_is_a_clear_error_and_loses_no_finished_run(tmp_path, monkeypatch):
    path, ran, checks = tmp_path / "journal", [], [*"abcdefghijklmnopqrstuvwxyz"]

    def check(name):
        ran.append(name)
        return True

    def reserve(**_):
        SmallDisk.other = io.BytesIO()
        return SmallDisk.other

    with monkeypatch.context() as patch:
        patch.setattr(journal, "_private", lambda path: SmallDisk(path, "a+"))
        patch.setattr(journal.tempfile, "TemporaryFile", reserve)
        with pytest.raises(ValueError, match=r"no room to write to .*journal.* resumes"):
            sizing.backtest(checks, check, check, journal=path)
    assert 0 < len(ran) == len(journal.read(path).records) < 52
    assert sizing.backtest(checks, check, check, journal=path).passed
    assert len(ran) == 52


NO_ROOM = """
import resource, sys
from howsure import sizing
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
sizing.backtest(["a"], "true", 'head -c 30000 /dev/zero; test $? = 0 -a "$1"', journal=sys.argv[1])
"""


def test_a_run_whose_output_found_no_room_is_no_result(tmp_path):
    words = [sys.executable, "-c", NO_ROOM, tmp_path / "journal"]
    assert "no room to write" in subprocess.run(words, capture_output=True, text=True).stderr
    assert [each["version"] for each in journal.read(tmp_path / "journal").records] == ["old"]


def test_a_signal_does_not_take_back_the_note_that_a_run_was_begun():
    from howsure._run.journal import Journal

    kept = Journal("comparison", {}, {})
    for record in {"begun": 0}, {"old": {}, "new": {}}, {"begun": 1}:
        kept.append(record)
    kept.retract(0)
    assert kept.records == [{"begun": 0}]


def test_a_finished_journal_keeps_its_answer_when_the_search_has_changed(tmp_path, monkeypatch):
    found = bisection.bisect(range(9), lambda build: build < 5, journal=tmp_path / "journal")
    kept = journal.read(found.journal)

    def gives_up(*_):
        raise ValueError("Today's search would not have asked for these runs.")

    for replay in gives_up, lambda *_: bisection.bisect(range(9), lambda build: build < 2):
        stored = reopened(kept, found.journal, replay)
        assert (stored.culprit, str(stored), len(stored.to_frame())) == (5, str(found), found.runs)
        assert stored.plot().get_suptitle().startswith("The culprit is 5")
