"""The keyword options of a live trial, and their checks."""

from collections.abc import Collection
from concurrent.futures import Executor
from dataclasses import dataclass

from howsure._base.arguments import BadArgument, seed_or_new, time_limit, whole
from howsure._run.metrics import Meter
from howsure._run.options import CheckoutOptions, JobOptions, MeterOptions
from howsure.regression._shared.rules import (
    FALSE_ALARM,
    MISS,
    RARE,
    TOLERANCE,
    Directions,
    K,
    Rules,
    Tolerance,
    directions,
)

TIMEOUT = 600


class TrialOptions(MeterOptions, JobOptions, total=False):
    """The keyword options of a live trial, with `MeterOptions` and `JobOptions`.

    Attributes
    ----------
    tolerance : float or mapping
        Never pass a worsening of this share or more; by default 0.05. A mapping gives one for each
        name or unit, and ``"*"`` stands for the others.
    miss : float
        The most often that a worsening of the tolerance may pass; by default 0.01.
    rare : float or None
        Nor pass, more often than that, if this share of the runs became far slower; by default
        0.1. With None, only the typical run is judged, in fewer runs.
    false_alarm : float
        The most often that an unchanged value may fail; by default 1e-10.
    min_effect : float
        Never fail a change below this share.
    higher_is_better : bool, collection of str, or mapping
        The names or units of values for which a fall is the regression. True or False speaks for
        every value whose unit does not say. With no direction, a change either way is no pass.
    lower_is_better : collection of str
        Those for which a rise is the regression. "*" is every value whose unit does not say.
    k : float or None
        In place of a tolerance, look for any change, up or down, that is this clear, such as 0.05.
        That rules out no size of slowdown. Runs grow as 1 / k.
    seed : int or None
        For the coin that orders each pair of runs.
    max_runs : int or None
        The budget, after which open values are inconclusive. The default is 10,000 runs (more for
        a very small `rare`), or 200 / k.
    timeout : float or None
        The seconds of its own after which a run of a command is an error; by default 600.
    turns : bool
        Whether two versions that call `seconds` take short turns at it, as they do by default.
        Give False if they cannot be alive together, as when both need one port.
    executor : Executor or Dask client
        Runs several pairs at once.
    """

    tolerance: Tolerance | None
    miss: float
    rare: float | None
    false_alarm: float
    min_effect: float
    higher_is_better: Directions
    lower_is_better: Collection[str]
    k: float | None
    seed: int | None
    max_runs: int | None
    timeout: float | None
    turns: bool
    executor: Executor | None


class RevisionOptions(TrialOptions, CheckoutOptions, total=False):
    """The keyword options of a trial of two revisions: `TrialOptions` and `CheckoutOptions`."""


@dataclass(frozen=True)
class Settings:
    """A trial's options once they are checked, which is before anything is run."""

    options: TrialOptions  # as they were given
    rules: Rules
    meter: Meter
    said: dict[str, bool]  # of names and units: whether higher is better
    seed: int
    max_runs: int | None
    timeout: float | None
    turns: bool

    @classmethod
    def checked(cls, options: TrialOptions) -> "Settings":
        rules = _rules(options)
        meter = Meter.checked(
            options.get("metric"),
            options.get("metric_pattern"),
            options.get("results"),
            options.get("measure"),
        )
        if meter.results and options.get("executor") is not None:
            raise ValueError(
                "results is one file, which runs on an executor would overwrite; have the "
                "command print its results, and read them with metric."
            )
        seed = seed_or_new(options.get("seed"), 2**48)  # far more seeds than 1 / false_alarm
        max_runs = options.get("max_runs")
        if max_runs is not None:
            max_runs = whole("max_runs", max_runs, 2)
        time_limit("max_seconds", options.get("max_seconds"))
        timeout = time_limit("timeout", options.get("timeout", TIMEOUT))
        turns = options.get("turns", True)
        if not isinstance(turns, bool):
            raise BadArgument("turns", turns, "give True or False")
        said = directions(options.get("higher_is_better", ()), options.get("lower_is_better", ()))
        return cls(options, rules, meter, said, seed, max_runs, timeout, turns)


def _rules(options: TrialOptions) -> Rules:
    """Those of a tolerance, unless k is given."""
    k = options.get("k")
    tolerance = options.get("tolerance", TOLERANCE if k is None else None)
    if k is not None and tolerance is not None:
        raise ValueError("k is for a trial without a tolerance; give only one of the two.")
    if k is None and tolerance is None:
        mend = "that rules nothing out, so leave it out, or give k to look for any change"
        raise BadArgument("tolerance", None, mend)
    return Rules.checked(
        options.get("false_alarm", FALSE_ALARM),
        K if k is None else k,
        options.get("min_effect", 0),
        tolerance,
        options.get("miss", MISS),
        options.get("rare", RARE),
    )
