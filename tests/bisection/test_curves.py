"""The curves and the frames behind the figures of a bisection."""

import random

import numpy as np
import pytest

from howsure import bisection
from howsure.bisection import most_runs, suspects_left


@pytest.mark.parametrize("builds", [2, 3, 9, 10, 24])
def test_the_curves_are_the_worst_of_all_real_searches(builds):
    traces = [bisection.bisect(range(builds), at.__gt__, confirm=0) for at in range(1, builds)]
    runs = max(trace.runs for trace in traces)
    left = [[*trace.to_frame()["suspects_left"], *[1] * runs][:runs] for trace in traces]
    assert most_runs(builds) == runs
    assert suspects_left(builds, range(1, runs + 1)).tolist() == np.max(left, axis=0).tolist()


def test_the_curves_broadcast_and_check_their_arguments():
    assert suspects_left([[9], [17]], [2, 3, 1000]).tolist() == [[8, 4, 1], [16, 8, 1]]
    with pytest.raises(ValueError, match="builds is 1;"):
        most_runs([10, 1])


def test_each_bet_has_its_own_stretch_and_name_and_the_frames_hold_what_is_drawn():
    rng = random.Random(1)

    def score(build):
        return rng.gauss(30 - 9 * (build >= 20) - 9 * (build >= 45), 1)

    found = bisection.find_changes(range(64), score, noisy=True, seed=1)
    runs, proof = found.plot().axes
    bets = [line for line in proof.lines if line.get_marker() != "None"]
    table = found.proof_frame()
    assert {(20, 19), (45, 44)} <= {*zip(table["build"], table["parent"], strict=True)}
    assert [x for bet in bets for x in bet.get_xdata()] == [*range(1, len(table) + 1)]
    assert [y for bet in bets for y in bet.get_ydata()] == table["evidence"].tolist()
    assert {"20", "45"} <= {text.get_text() for text in proof.texts}
    dots = [xy for line in runs.lines if line.get_marker() in "oX" for xy in line.get_xydata()]
    assert sorted(map(list, dots)) == sorted(found.runs_frame().to_numpy().tolist())
