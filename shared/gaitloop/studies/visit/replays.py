"""Every method on the same walk, from the model that the walk began with."""

from importlib.util import find_spec
from typing import get_args

import numpy as np

from gaitloop.choices import Method
from gaitloop.errors import InputError
from gaitloop.learning.adapt import adapt
from gaitloop.learning.scoring import Scored
from gaitloop.progress import progress
from gaitloop.speed.model import SHIPPED_MODEL, SpeedModel
from gaitloop.studies.visit.walks import Walk


def replay(walk: Walk, model: SpeedModel | None) -> dict[str, Scored]:
    """Raises InputError with the reason, if this walk cannot be replayed here."""
    if not find_spec("torch"):
        raise InputError("torch is not installed on this machine")
    model = model or _starting_model(walk)
    replays = {}
    for method in progress(get_args(Method), "Replaying"):
        adapted = adapt(walk.recording, model, method, walk.labels, walk.balance_lambda)
        replays[method] = walk.scored(adapted.time_s, adapted.speed_mps)
    return replays


def _starting_model(walk: Walk) -> SpeedModel:
    shipped = SpeedModel.load(SHIPPED_MODEL)
    if walk.first_model is None:
        return shipped
    first = SpeedModel.from_bytes(walk.first_model, f"the model in {walk.recording.name}")
    # An attached model has no seed strides, which the shipped file can give back.
    is_shipped = all(
        np.array_equal(w, shipped.weights.get(n, ())) for n, w in first.weights.items()
    )
    return shipped if is_shipped else first
