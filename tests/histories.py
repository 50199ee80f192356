"""Generated histories with merges or a flaky test, and git's own bisection as a peer."""

import random
import subprocess

from support.scratch import Repo


def flaky_test(before, after, culprit, seed):
    """A test that fails at one rate before the culprit, and at another from it on."""
    rng = random.Random(seed)
    return lambda build: rng.random() >= (before if build < culprit else after)


def tangled(size, seed):
    """Each commit's parents: branches that fork, merge both ways, and all end in the last."""
    rng, parents, tips = random.Random(seed), [[]], [0]
    for commit in range(1, size - 1):
        if len(tips) < 4 and rng.random() < 0.2:
            tips.append(rng.choice(tips))
        branch, other = rng.randrange(len(tips)), rng.randrange(len(tips))
        merge = rng.random() < 0.3 and tips[other] != tips[branch]
        parents.append([tips[branch], tips[other]] if merge else [tips[branch]])
        tips[branch] = commit
        if merge and rng.random() < 0.7:
            del tips[other]
    return [*parents, list(dict.fromkeys(tips))]


def ancestors(parents):
    found = []
    for commit, above in enumerate(parents):
        found.append({commit}.union(*(found[parent] for parent in above)))
    return found


def build(parents):
    """A real repository of that shape, and its hashes. Commit c holds a file for each ancestor."""
    repo, script = Repo(), []
    for commit, inside in enumerate(ancestors(parents)):
        script += [f"commit refs/heads/c{commit}", f"mark :{commit + 1}"]
        script += [f"committer example <> {1_700_000_000 + commit} +0000", "data 0"]
        script += [f"{'merge' if i else 'from'} :{p + 1}" for i, p in enumerate(parents[commit])]
        script += [f"M 644 inline has{ancestor}\ndata 0" for ancestor in inside]
    subprocess.run(
        ["git", "fast-import", "--quiet"],
        cwd=repo,
        input="\n".join([*script, ""]),
        text=True,
        check=True,
    )
    return repo, repo.git(
        "rev-parse", *(f"heads/c{commit}" for commit in range(len(parents)))
    ).split()


def runs_of_git(git, good, bad, is_bad, memo):
    """How many commits git would test, by the choice that `git bisect` makes."""
    goods, runs = (good,), 0
    while True:
        if (bad, goods) not in memo:
            memo[bad, goods] = git("rev-list", "--bisect", bad, "--not", *goods)
        if (commit := memo[bad, goods]) == bad:
            return runs
        bad, goods = (commit, goods) if is_bad(commit) else (bad, (*goods, commit))
        runs += 1
