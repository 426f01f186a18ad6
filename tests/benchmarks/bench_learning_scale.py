"""More trainers, more workers, more wearers."""

import base64
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

from joblib.externals.loky import get_reusable_executor

from gaitloop.learning.jobs import Job, Plan
from gaitloop.messages.leg import Health
from gaitloop.store.connection import connect
from gaitloop.store.learning_jobs import JobQueue
from gaitloop.studies.continual.cohort import Subject
from gaitloop.studies.continual.trials import Variant, run_trial
from gaitloop.studies.parallel import run_trials
from tests.benchmarks.harness import Row
from tests.benchmarks.learning_inputs import learner_and_strides, paper_model, walk_of
from tests.system.rig import running

JOBS = 60


def measure():
    one, two = candidates_a_second()
    yield Row(
        "candidates a second, 2 trainers",
        f"{two:.0f}",
        f"1: {one:.0f}",
        "1.7 times",
        two >= 1.7 * one,
    )

    trials_s(2, workers=1), trials_s(4, workers=2)  # workers start, and load torch
    few_s, one_s, two_s = trials_s(2, workers=1), trials_s(20, workers=1), trials_s(20, workers=2)
    get_reusable_executor().shutdown()  # Or this process waits five minutes for them to end.
    yield Row(
        "a study's 20 trials on 2 started workers",
        f"{two_s:.1f} s",
        f"1 worker: {one_s:.1f} s",
        "1.7 times faster",
        one_s >= 1.7 * two_s,
    )
    yield Row(
        "a study's trials of 20 wearers (pretraining stops growing at 10 folds)",
        f"{one_s:.1f} s",
        f"2 wearers: {few_s:.1f} s",
        "linear, within 20%",
        one_s <= 12 * few_s,
    )


def candidates_a_second():
    learner, labelled = learner_and_strides()
    plan = Plan(strides=[stride for _, stride in labelled[:34]])
    jobs = dict.fromkeys(
        map(str, range(JOBS)), Job(seed=0, model=learner.model, plan=plan).to_bytes()
    )
    rates, ready = [], set()
    with tempfile.TemporaryDirectory() as folder, running(Path(folder), ["broker"]) as rig:
        queue = JobQueue(connect(rig.settings, timeout_s=10))
        for count in (1, 2):
            rig.stack.start("cl-trainer", f"trainer-{count}")
            while len(ready) < count:
                health = rig.until(Health, lambda h: (h.service, h.state) == ("cl-trainer", "ok"))
                ready.add(health.boot_id)
            queue.replace(jobs)
            start = time.perf_counter()
            while queue.collect()[1]:
                time.sleep(0.01)
            rates.append(JOBS / (time.perf_counter() - start))
    return rates


def trials_s(wearers, workers):
    shared = {"model": base64.b64encode(paper_model().to_bytes()).decode(), "seed": 0}
    shared |= {"variant": asdict(Variant("conventional")), "kind": "staircase", "withheld": ()}
    walks = [walk_of(number, 8) for number in (4, 5)] * (wearers // 2)
    arguments = [{"subject": Subject(each.name, each, (each,), ()), **shared} for each in walks]
    start = time.perf_counter()
    run_trials(run_trial, arguments, "Adapting", workers=workers)
    return time.perf_counter() - start
