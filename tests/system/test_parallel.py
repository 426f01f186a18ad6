import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from gaitloop.errors import InputError
from gaitloop.studies.parallel import run_trials


def test_a_resumed_study_runs_only_what_is_missing_and_keeps_the_order(tmp_path):
    ran = []

    def trial(seed):
        ran.append(seed)
        if len(ran) == 3:
            raise RuntimeError("interrupted")
        return {"square": np.array([seed**2])}

    seeds = [{"seed": seed} for seed in range(4)]
    with pytest.raises(RuntimeError):
        run_trials(trial, seeds, "", done_dir=tmp_path, workers=1)
    results = run_trials(trial, seeds, "", done_dir=tmp_path, workers=1)
    assert results == [{"square": [square]} for square in (0, 1, 4, 9)]
    assert ran == [0, 1, 2, 2, 3]


def test_no_workers_is_refused():
    with pytest.raises(InputError, match="--workers"):
        run_trials(abs, [], "", workers=0)


@pytest.mark.skipif(not find_spec("ray"), reason="needs the ray extra")
def test_trials_on_a_local_ray_equal_those_on_local_cores(tmp_path):
    for name, where in (("cores", ("--workers", "2")), ("ray", ("--ray", "local"))):
        command = ("tune", "--trials", "6", "--seed", "3", "--out", tmp_path / name, *where)
        subprocess.run([sys.executable, "-m", "gaitloop", *command], check=True)
    trials = (tmp_path / "ray/trials.csv").read_text()
    assert len(trials.splitlines()) == 7
    assert trials == (tmp_path / "cores/trials.csv").read_text()
