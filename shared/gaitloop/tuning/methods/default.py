"""The default tuner: all four phases at once, each step chosen on a filtered model of the knee."""

import math

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit, log_ndtr

from gaitloop.choices import Walker
from gaitloop.tuning import shipped
from gaitloop.tuning.belief import Belief, Forecast
from gaitloop.tuning.bounds import SAFETY, TOLERANCE
from gaitloop.tuning.features import Array
from gaitloop.tuning.response import ResponseModel
from gaitloop.tuning.tuner import SETTING_LIMIT, Situation, Tuner

LONGEST_STEP = 0.6
STEP_COST = 0.1
PULL_TO_SCHEDULE = 0.02
UPSET_COST = 30.0
WORTHWHILE_GAIN = 0.02
"""A step that promises less than this is not worth disturbing the wearer for."""
SAFETY_SDS = 2.5
LIKELY_UPSET = 0.1
REACH_AFTER_RESET = 0.7
NOISY_RATIO = 1.6
MOST_STRIDES_PER_UPDATE = 12
SEARCH_ITERATIONS = 30
_NUDGE = 1e-5
_PROBES = _NUDGE * np.eye(13, 12, -1)


class PredictiveTuner(Tuner):
    def __init__(
        self,
        model: ResponseModel,
        situation: Situation,
        target: Array,
        longest_step: float = LONGEST_STEP,
    ) -> None:
        self._belief = Belief(model, situation, target)
        self._weights = model.cost_weights.ravel() / model.cost_weights.mean()
        self._longest_step = longest_step
        self._upset_cost = UPSET_COST
        self._reach = SETTING_LIMIT.ravel()
        self._previous: Array | None = None

    def observe(self, setting: Array, errors: Array) -> None:
        present = setting.ravel()
        previous = present if self._previous is None else self._previous
        self._belief.update(present, previous, errors.ravel())
        self._previous = present

    def note_reset(self) -> None:
        """It misjudged this wearer, so it goes on more warily, and nearer the schedule."""
        self._reach = self._reach * REACH_AFTER_RESET
        self._upset_cost += 3 * UPSET_COST
        self._longest_step = min(self._longest_step, LONGEST_STEP / 2)

    def next_setting(self, setting: Array, errors: Array) -> Array:
        ratio = self._belief.noise_ratio
        wanted = math.ceil(ratio**2) if ratio > NOISY_RATIO else 1
        self.strides_per_update = min(wanted, MOST_STRIDES_PER_UPDATE)

        present = setting.ravel()
        limit = np.maximum(self._reach, np.abs(present))
        self._belief.focus(present, present)
        staying = self._costs(present[None], present)[0]
        if staying - PULL_TO_SCHEDULE * present @ present < WORTHWHILE_GAIN:
            return setting
        search = minimize(
            self._cost_and_slope,
            present,
            args=(present,),
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(
                np.maximum(present - self._longest_step, -limit),
                np.minimum(present + self._longest_step, limit),
            ),
            options={"maxiter": SEARCH_ITERATIONS, "ftol": 1e-3},
        )
        if not staying - search.fun >= WORTHWHILE_GAIN:
            return setting
        return self.shortened_until_safe(present, search.x - present).reshape(4, 3)

    def _cost_and_slope(self, setting: Array, present: Array) -> tuple[float, Array]:
        costs = self._costs(setting + _PROBES, present)
        return costs[0], (costs[1:] - costs[0]) / _NUDGE

    def _forecast(self, settings: Array, present: Array) -> Forecast:
        """The first stride on each setting, and then a stride once the gait has settled on it."""
        twice = np.concatenate((settings, settings))
        previous = twice.copy()
        previous[: len(settings)] = present
        return self._belief.forecast(twice, previous)

    def _costs(self, settings: Array, present: Array) -> Array:
        """Mainly minus the log of each feature's chance to be in tolerance, weighted and summed."""
        errors, noise_sd, doubt, upset_log_odds = self._forecast(settings, present)
        spread = np.sqrt(noise_sd**2 / self.strides_per_update + doubt)
        tolerance = TOLERANCE.ravel()
        chance = log_ndtr((tolerance - errors) / spread) + log_ndtr((tolerance + errors) / spread)
        strides = self._upset_cost * np.logaddexp(0, upset_log_odds) - chance @ self._weights
        habit = STEP_COST * (settings - present) ** 2 + PULL_TO_SCHEDULE * settings**2
        return strides.reshape(2, -1).mean(axis=0) + habit.sum(axis=1)

    def shortened_until_safe(self, present: Array, step: Array) -> Array:
        """The longest part of the step that it expects to be safe, or no less safe than staying."""
        settings = present + np.outer([1, 0.8, 0.6, 0.4, 0.2, 0], step)
        self._belief.focus(settings[0], present)
        errors, noise_sd, doubt, upset_log_odds = self._forecast(settings, present)
        reach = (np.abs(errors) + SAFETY_SDS * np.sqrt(noise_sd**2 + doubt)) / SAFETY.ravel()
        risk = np.maximum(reach.max(axis=1), expit(upset_log_odds) / LIKELY_UPSET)
        risk = risk.reshape(2, -1).max(axis=0)
        return settings[np.argmax(risk <= max(1, risk[-1]))]


def build(walker: Walker, situation: Situation, target: Array) -> Tuner:
    return PredictiveTuner(shipped.response_model(walker), situation, target)
