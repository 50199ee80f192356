import subprocess
import sys

import pytest

from howsure._run import journal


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
        (lambda text: text.replace('"version": 1', '"version": 2'), "upgrade howsure"),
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
