"""A path, a folder, a zip of that folder and an upload get the same checks and the same answer."""

import io
import json
import shutil
import zipfile

import pytest

from howsure import bisection, regression, sizing
from howsure._read import sources


def upload(path):
    file = io.BytesIO(path.read_bytes())
    file.name = path.name
    return file


def zipped(folder):
    return type(folder)(shutil.make_archive(str(folder), "zip", folder))


WAYS = {
    "folder": lambda folder: folder,
    "pattern": lambda folder: f"{folder}/*",
    "zip": zipped,
    "uploaded zip": lambda folder: upload(zipped(folder)),
}


@pytest.fixture(params=WAYS)
def way(request):
    return WAYS[request.param]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def junit(failing="", day=1):
    cases = "".join(
        f'<testcase name="{name}">{"<failure/>" if name in failing else ""}</testcase>'
        for name in "abc"
    )
    return f'<testsuite timestamp="2024-01-{day:02}T00:00:00">{cases}</testsuite>'


def criterion(folder, runs, time):
    files = {"README": "not a result"}
    for run in range(runs):
        for kept, factor in ("new", 1), ("base", 9):
            sample = {"iters": [1], "times": [factor * time + run]}
            files[f"{run}/sort/{kept}/sample.json"] = json.dumps(sample)
            files[f"{run}/sort/{kept}/benchmark.json"] = '{"full_id": "sort"}'
    return write(folder, files)


def test_results_that_need_the_files_beside_them(way, tmp_path):
    old, new = criterion(tmp_path / "old", 9, 1000), criterion(tmp_path / "new", 9, 2000)
    result = regression.compare_files(way(old), way(new))
    assert result.outcome == "regression"
    assert result.to_frame().loc[0, ["old", "new"]].tolist() == pytest.approx([1004e-9, 2004e-9])


def test_runs_are_ordered_by_their_timestamps(way, tmp_path):
    files = {f"{40 - day}.xml": junit("b" if day > 14 else "", day) for day in range(1, 29)}
    runs = write(tmp_path / "runs", files)
    expected = sizing.flake_rates([runs / name for name in files]).to_frame()
    assert sizing.flake_rates(way(runs)).to_frame().equals(expected)
    assert sizing.flake_rates([*map(upload, sorted(runs.iterdir()))]).to_frame().equals(expected)


def test_a_history_of_saved_results(way, tmp_path):
    files = {
        f"build-{n}/out.txt": f"BenchmarkSort 1 {(100 if n < 12 else 200) + n % 3} ns/op\n"
        for n in range(24)
    }
    assert (
        bisection.scan(bisection.read_history(way(write(tmp_path / "all", files)))).outcome
        == "regression"
    )


def test_a_table_alone_in_a_folder(way, tmp_path):
    folder = write(tmp_path / "one", {"builds.csv": "build,result\na,pass\nb,fail\n"})
    assert sources.read_source(way(folder))[1] == "build,result\na,pass\nb,fail\n"
    write(folder, {"another.csv": "a"})
    with pytest.raises(ValueError, match="holds 2 files"):
        sources.read_source(way(folder))


def test_a_damaged_report_among_others_is_refused(way, tmp_path):
    old = write(tmp_path / "old", {"a.xml": junit()})
    new = write(tmp_path / "new", {"a.xml": junit(), "b.xml": junit()[:-20]})
    with pytest.raises(ValueError, match=r"b\.xml"):
        sizing.conclude(way(old), way(new))


@pytest.mark.parametrize("given", [str, upload, lambda path: io.BufferedReader(upload(path))])
def test_one_file_given_twice_is_noticed(given, tmp_path):
    file = write(tmp_path, {"a.xml": junit()}) / "a.xml"
    with pytest.raises(ValueError, match="lists a file twice"):
        sizing.flake_rates([given(file), given(file)])
    assert not sizing.conclude(given(file), given(file)).passed


def test_a_zip_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in "abc":
            archive.writestr(name, " " * 4000)
    with pytest.raises(ValueError, match="which is the limit"):
        sources.inputs(tmp_path / "all.zip")
