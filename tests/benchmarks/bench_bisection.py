"""Runs beside git's own choices, for every culprit in generated histories with merges."""

import sys
from collections import Counter
from pathlib import Path

from timing import header, row

from howsure._run.git import Repository
from howsure.bisection._reopen import finding
from howsure.bisection._searches.driver import drive
from howsure.bisection._searches.halving import Search
from howsure.bisection._which_commit import read_history

sys.path += [str(Path(__file__).parents[1]), str(Path(__file__).parents[2] / "notebooks")]
import histories

extra = Counter()
for seed in range(20):
    parents = histories.tangled(200, seed)
    repo, hashes = histories.build(parents)
    inside, memo = dict(zip(hashes, histories.ancestors(parents), strict=True)), {}
    good, last = hashes[10], hashes[-1]
    graph = read_history(Repository.at(repo), good, last)
    for culprit in inside[last] - inside[good]:
        is_bad = {commit for commit in hashes if culprit in inside[commit]}.__contains__
        trace = finding(drive(Search(graph), is_bad))
        assert trace.culprit == hashes[culprit]
        extra[trace.runs - 2 - histories.runs_of_git(repo.git, good, last, is_bad, memo)] += 1

header("Plain bisection, not counting the two ends", "runs more than git", "culprits")
for more, culprits in sorted(extra.items()):
    row(more, culprits)
