"""The journal of a bisection, from each earlier version to the next."""

from typing import Any

Json = dict[str, Any]


def from_version_1(head: Json, records: list[Json]) -> tuple[Json, list[Json]]:
    """Version 1 said `confidence` for `probability`, and marked neither time-outs nor reruns."""
    head = head | {"details": _settings(head["details"])}
    records = [_record(record) for record in records]
    if head["job"].get("search") == "plain":
        _mark_reruns(head, records)
    return head, records


def verdict_from_version_1(verdict: Json | list[Any]) -> Json:
    """A verdict that a notebook kept. The first release kept only the build and its outcome."""
    if isinstance(verdict, dict):
        return verdict
    return dict(zip(["build", "outcome"], verdict, strict=True))


def _settings(old: Json) -> Json:
    return {"probability" if key == "confidence" else key: value for key, value in old.items()}


def _record(old: Json) -> Json:
    if "settings" in old:
        return {"settings": _settings(old["settings"])}
    if old.get("note", "").endswith("ran out of time"):
        return old | {"timed_out": True}
    return dict(old)


def _mark_reruns(head: Json, records: list[Json]) -> None:
    """Halving ran no build twice. Reruns began with the culprit, and went on to the end."""
    history = head["job"]["history"]
    settings: Json = head["details"]
    results = dict(head["job"]["known"])
    confirming = False
    for record in records:
        settings = record.get("settings", settings)
        if "build" not in record:
            continue
        build = record["build"]
        if settings.get("confirm") and not confirming:
            confirming = build in results or _suspects(history, results, settings) == {build}
        if confirming:
            record["rerun"] = True
        results[build] = record["outcome"]


def _suspects(history: Json, results: dict[int, Any], settings: Json) -> set[int]:
    """What halving had left in a git history, where merges can pin down an untested culprit."""
    if "parents" not in history:
        return set()
    commits = [history["good"], *history["bases"], *history["parents"]]
    old, new = results.get(0), results.get(len(commits) - 1)
    if old is None or new is None:
        return set()
    fulcrum = old / 2 + new / 2 if settings["fulcrum"] is None else settings["fulcrum"]
    suspects = set(history["parents"])
    for build, result in results.items():
        if result is None or commits[build] not in history["parents"]:
            continue
        contained = _contained(history["parents"], commits[build])
        changed = result == new or (result > fulcrum if new > old else result < fulcrum)
        suspects = suspects & contained if changed else suspects - contained
    return {place for place, commit in enumerate(commits) if commit in suspects}


def _contained(parents: dict[str, list[str]], commit: str) -> set[str]:
    found = {commit}
    for each in reversed(parents):  # Parents come before their children.
        if each in found:
            found.update(parents[each])
    return found
