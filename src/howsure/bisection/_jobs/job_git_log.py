"""A search made with git's own bisection, from what `git bisect log` prints."""

import re
import shlex

from howsure._base.words import quoted
from howsure._read.tables import Source, read_source
from howsure._run.git import Repository
from howsure._run.options import PathLike
from howsure.bisection._jobs.job_range import read_range
from howsure.bisection._plain.result import Trace
from howsure.bisection._plain.search import Search
from howsure.bisection._shared.steps import Step

TERMS = {"good": True, "old": True, "bad": False, "new": False, "skip": None}
Mark = tuple[bool | None, str]  # a verdict and a commit


def read_bisect_log(path: Source, repo: PathLike = ".") -> Trace:
    """Read a search that was made with ``git bisect``, to plot it or to go on with it.

    The search may be finished or not. No test is run.

    Parameters
    ----------
    path : path or open file
        What ``git bisect log`` printed, once a good and a bad commit were marked.
    repo : path, default "."
        The repository that was bisected. It is needed because the log does not hold the commits
        that were not tested.

    Returns
    -------
    Trace
        As in `bisect`, with commits given by their full hashes. If the search is not finished,
        ``.next_build`` is the commit to test.

    Examples
    --------
    ``Repo`` is a throwaway repository, from ``notebooks/support/scratch.py``. Give your own path.

    >>> from io import StringIO
    >>> from support.scratch import Repo
    >>> from howsure import bisection
    >>> repo = Repo()
    >>> good, middle, bad = (repo.commit(message) for message in ["One", "Two", "Three"])
    >>> _ = repo.git("bisect", "start", bad, good)
    >>> log = StringIO(repo.git("bisect", "log"))
    >>> bisection.read_bisect_log(log, repo).next_build == middle
    True
    """
    name, text = read_source(path)
    repository = Repository.at(repo)
    marks, first_parent = _marks(name, text if isinstance(text, str) else "", repository)
    good, bad = (next((c for verdict, c in marks if verdict is end), "") for end in (True, False))
    if not (good and bad):
        raise ValueError(
            f"{name} marks no {'bad' if good else 'good'} commit; give what git bisect log prints "
            "once both ends are marked."
        )
    search = Search(read_range(repository, good, bad, first_parent=first_parent))
    places = {commit: place for place, commit in enumerate(search.history.builds)}
    # As in git, a later verdict on a commit replaces an earlier one.
    for commit, verdict in ({good: True, bad: False} | {c: v for v, c in marks}).items():
        if commit in places:
            search.record(Step(places[commit], verdict))
        elif verdict:  # A good commit on another branch clears what it shares with this one.
            for base in repository.git("merge-base", "--all", commit, bad, allow=1).split():
                if base in places and places[base] not in search.results:
                    search.record(Step(places[base], True, ran=False))
    return Trace(search)


def _marks(name: str, text: str, repository: Repository) -> tuple[list[Mark], bool]:
    """The verdicts in order, and whether the search kept to first parents."""
    marks: list[Mark] = []
    noted: list[str] = []  # the hashes in the comments since the last command
    terms, first_parent = dict(TERMS), False
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        comment = re.match(r"#\s*\S+:\s*\[([0-9a-f]{40,64})\]", line)
        if comment:
            noted.append(comment[1])
        command = re.match(r"git[\s-]+bisect\s+(\S.*)", line)
        if not command:
            continue
        try:
            verb, *words = shlex.split(command[1], comments=True)
            if verb == "start":
                options = " ".join(words[: words.index("--")] if "--" in words else words)
                for side, term in re.findall(r"--term-(old|good|new|bad)[= ](\S+)", options):
                    terms[term] = TERMS[side]
                first_parent, marks = "--first-parent" in words, []
                words = re.sub(r"--term-\w+[= ]\S+|(?<!\S)--\S+", "", options).split()
                # A name such as HEAD has moved since, but git noted what it stood for.
                words = noted[-len(words) :] if noted and words else words
                verdicts = [i > 0 for i in range(len(words))]
            elif verb not in terms:
                raise ValueError(f"{quoted(verb)} is not good, bad, skip or a term of the search.")
            elif not words:
                raise ValueError("it names no commit.")
            else:
                verdicts = [terms[verb]] * len(words)  # type: ignore[list-item]
            commits = [repository.commit("the commit", word) for word in words]
        except ValueError as error:
            raise ValueError(f"{name}, line {number}: {error}") from None
        marks += zip(verdicts, commits, strict=True)
        noted = []
    return marks, first_parent
