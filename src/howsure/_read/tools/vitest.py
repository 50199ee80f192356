"""The JSON of `vitest bench`: from --outputJson, or since version 5 from --reporter=json."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

from howsure._read.benchmarks import measure, refuse_repeats
from howsure._read.results import File, Found, Remark


def from_json(file: File) -> Iterator[Found]:
    """A benchmark that threw is listed with no times, and Vitest still exits with 0."""
    paths = (source["filepath"] for source in file.json["files"] if "filepath" in source)
    refuse_repeats(paths, "run one project at a time")
    for source in file.json["files"]:
        named = [
            (f"{group['fullName']} > {each['name']}", each)
            for group in source["groups"]
            for each in group["benchmarks"]
        ]
        refuse_repeats(name for name, _ in named)
        for name, each in named:
            time = each.get("median", each.get("mean"))
            yield measure(name, time, "ms", origin=_project(source.get("filepath", ""), name))


def _project(path: str, name: str) -> str:
    """The folder in which a name's path starts. Two projects may have files of one name."""
    inside = name.partition(" > ")[0]
    return PureWindowsPath(path.removesuffix(inside)).name


def is_report(file: File) -> bool:
    """Whether it is a report of benchmarks, even if all of them failed, and not one of tests."""
    if not file.has("testResults", "assertionResults") or not isinstance(file.json, dict):
        return False
    named = any(re.search(r"\.bench(mark)?\.", str(each.get("name"))) for each in _sources(file))
    return named or file.has("testResults", "assertionResults", "benchmarks", "tasks")


def from_report(file: File) -> Iterator[Found]:
    """A test holds its benchmarks. It fails if one of them throws, and then lists none."""
    paths = [PureWindowsPath(source["name"]) for source in _sources(file)]
    refuse_repeats(map(PureWindowsPath.as_posix, paths), "run one project at a time")
    folders = _folders(paths)
    for path, source in zip(paths, _sources(file), strict=True):
        tests = source["assertionResults"]
        if source["status"] == "failed" or any(test.get("failureMessages") for test in tests):
            yield Remark("fault", f"{path.name} failed, or needed a retry")
        named = [
            (f"{path.name} > {group['name']} > {each['name']}", each["latency"]["p50"])
            for test in tests
            if not test.get("failureMessages")
            for group in test.get("benchmarks", [])
            for each in group["tasks"]
            if not each.get("fromStore")  # It was read from a file, and not run.
        ]
        refuse_repeats(name for name, _ in named)
        for name, time in named:
            yield measure(name, time, "ms", origin=folders[path])


def _sources(file: File) -> list[dict[str, Any]]:
    return [each for each in file.json["testResults"] if isinstance(each, dict)]


def _folders(paths: list[PureWindowsPath]) -> dict[PureWindowsPath, str]:
    """Each file's folder, from where it parts from its namesakes'. The report names no root."""
    namesakes = defaultdict(list)
    for path in paths:
        namesakes[path.name].append(path)
    folders = {}
    for alike in namesakes.values():
        shared = len(os.path.commonprefix([path.parent.parts for path in alike]))  # noqa: RUF071
        for path in alike:
            own = path.parent.parts[shared:]
            folders[path] = "/".join(own) if len(alike) > 1 else path.parent.name
    return folders
