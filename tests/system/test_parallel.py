import base64
import subprocess
import sys
from dataclasses import asdict
from importlib.util import find_spec

import numpy as np
import pytest

from gaitloop.errors import InputError
from gaitloop.learning.calibration import shipped_calibration
from gaitloop.studies.continual.cohort import Subject
from gaitloop.studies.continual.trials import run_trial, sp
from gaitloop.studies.parallel import run_trials
from tests.unit.learning.walks import quick_model, quick_walk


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


needs_ray = pytest.mark.skipif(not find_spec("ray"), reason="needs the ray extra")


@needs_ray
def test_sp_trials_on_a_local_ray_equal_those_on_local_cores():
    model = base64.b64encode(quick_model().to_bytes()).decode()
    subject = Subject("a", quick_walk(0), (quick_walk(0, seed=1),), ())
    trial = {"subject": subject, "model": model, "variant": asdict(sp(shipped_calibration()))}
    trials = [trial | {"kind": "staircase", "withheld": (), "seed": seed} for seed in (0, 1)]
    on_cores = run_trials(run_trial, trials, "", workers=1)
    assert on_cores[0] != on_cores[1]
    assert run_trials(run_trial, trials, "", ray_address="local") == on_cores


@needs_ray
def test_tuning_trials_on_a_local_ray_equal_those_on_local_cores(tmp_path):
    for name, where in (("cores", ("--workers", "2")), ("ray", ("--ray", "local"))):
        command = ("tune", "--trials", "6", "--seed", "3", "--out", tmp_path / name, *where)
        subprocess.run([sys.executable, "-m", "gaitloop", *command], check=True)
    trials = (tmp_path / "ray/trials.csv").read_text()
    assert len(trials.splitlines()) == 7
    assert trials == (tmp_path / "cores/trials.csv").read_text()
