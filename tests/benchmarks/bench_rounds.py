"""One round of fine-tuning: against the literal one, at its dearest, and late in a long walk."""

import itertools
import time
from dataclasses import replace
from statistics import fmean, median

from gaitloop.learning.calibration import shipped_calibration
from gaitloop.learning.finetune import fastest_device, train
from gaitloop.learning.jobs import Job, Result
from gaitloop.learning.methods.sp import StabilityPlasticity
from tests.benchmarks.harness import Row
from tests.benchmarks.learning_inputs import learner_and_strides, paper_model, walk_of
from tests.unit.learning.literal import conventional, train_literally

NEW_WEARERS = (0, 4, 5, 6, 7)


def measure():
    fastest_device()
    yield against_the_literal_round()
    yield dearest_sp_round()
    yield late_round()


def against_the_literal_round():
    def mean_error_and_time(trainer):
        walks = [conventional(walk_of(number), paper_model(), trainer) for number in NEW_WEARERS]
        return fmean(error for error, _ in walks), fmean(fmean(times) for _, times in walks)

    our_error, ours_s = mean_error_and_time(train)
    literal_error, literal_s = mean_error_and_time(train_literally)
    return Row(
        f"a round of fine-tuning, and the error, on {len(NEW_WEARERS)} simulated staircases",
        f"{ours_s * 1000:.0f} ms, {our_error:.4f} m/s",
        f"window by window at batch 32: {literal_s * 1000:.0f} ms, {literal_error:.4f} m/s",
        "10 times faster, error within 5%",
        literal_s >= 10 * ours_s and our_error <= 1.05 * literal_error,
    )


def timed_round(learner, strides):
    """All that both services do for a round, but the hops between them."""
    for stride in itertools.islice(strides, 3):
        learner.add_stride(replace(stride))
    start = time.perf_counter()
    for job in learner.begin_round():
        learner.take(job, Result.from_bytes(train(Job.from_bytes(job.to_bytes())).to_bytes()))
    learner.end_round()
    learner.memory.pack()
    return time.perf_counter() - start


def untimed_rounds(learner, strides, until):
    while learner.memory.rounds < until:
        learner.add_stride(replace(next(strides)))
        for job in learner.begin_round():
            learner.take(job, Result(weights=dict(job.model.weights)))
        learner.end_round()


def dearest_sp_round():
    learner, labelled = learner_and_strides(method="sp")
    strides = itertools.cycle(stride for _, stride in labelled)
    untimed_rounds(learner, strides, until=50)
    times = []
    for _ in range(3):
        dearest = StabilityPlasticity(learning_rate=shipped_calibration().highest_rate, replay=64)
        learner.memory.adaptation = dearest
        times.append(timed_round(learner, strides))
    stride_s = min(stride.end_s - stride.start_s for _, stride in labelled)
    return Row(
        "an `sp` round with its metrics: full bins, the whole coreset, the highest rate",
        f"{median(times):.2f} s",
        f"the walk's shortest stride: {stride_s:.2f} s",
        "less",
        median(times) < stride_s,
    )


def late_round():
    times = []
    learner, labelled = learner_and_strides()
    strides = itertools.cycle(stride for _, stride in labelled)
    for until in (45, 1995):
        untimed_rounds(learner, strides, until)
        times.append(median(timed_round(learner, strides) for _ in range(11)))
    return Row(
        "round 2,000 with its metrics and packing",
        f"{times[1] * 1000:.0f} ms",
        f"round 50: {times[0] * 1000:.0f} ms",
        "the same, within 25%",
        times[1] <= 1.25 * times[0],
    )
