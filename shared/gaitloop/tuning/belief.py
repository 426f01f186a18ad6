"""A Kalman filter over how this wearer's knee answers: error, Jacobian and traits together."""

from collections import deque
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from gaitloop.tuning.features import Array
from gaitloop.tuning.response import SIZE_TRAITS, ResponseModel, network_inputs
from gaitloop.tuning.tuner import Situation

BIAS_SD = 0.3
JACOBIAN_SD = 0.4
"""How far a wearer may be from what any traits explain, in features and in features a unit."""
DRIFT_SD = 0.05
OUTLIER_SDS = 3.0
TRAIT_REACH_SDS = 3.5
RELINEARISATIONS = 2
NOISE_WINDOW_STRIDES = 30
NOISE_LEAST_STRIDES = 4
_MEDIAN_OF_ABSOLUTE_NORMAL = 0.6745
_NUDGE = 1e-5


class Forecast(NamedTuple):
    errors: Array
    noise_sd: Array
    doubt: Array
    """The variance of `errors`."""
    upset_log_odds: Array


class Belief:
    """errors = response(setting, previous, traits) - target + [bias, Jacobian] @ [1, setting].

    Settings and errors are flat here. The state is the traits, then that 8 x 13 matrix by rows.
    """

    def __init__(self, model: ResponseModel, situation: Situation, target: Array) -> None:
        self._model, self._target = model, target.ravel()
        self._ground = np.array([situation.speed_mps, situation.slope_deg])
        self._traits = len(model.trait_mean)
        row_sd = situation.doubt * np.array([BIAS_SD] + 12 * [JACOBIAN_SD])
        self._covariance = block_diag(model.trait_covariance, np.diag(np.tile(row_sd**2, 8)))
        self._covariance[:SIZE_TRAITS] = self._covariance[:, :SIZE_TRAITS] = 0
        self._state = np.pad(model.trait_mean, (0, 8 * 13))
        self._state[:SIZE_TRAITS] = situation.height_m, situation.mass_kg
        self._trait_reach = TRAIT_REACH_SDS * np.sqrt(model.trait_covariance.diagonal())
        self._keep_traits_familiar()
        self._biases = self._traits + 13 * np.arange(8)
        self._surprises: deque[Array] = deque(maxlen=NOISE_WINDOW_STRIDES)
        self._doubts = np.zeros((8, 13, 13))
        self.noise_ratio = 1.0
        """This wearer's stride-to-stride noise over that of a like simulated wearer."""

    def forecast(self, settings: Array, previous: Array) -> Forecast:
        """A row for each row of settings. The doubt holds near the last `focus`."""
        traits, linear = self._state[None, : self._traits], self._state[self._traits :]
        response = self._model.predict(network_inputs(settings, previous, traits, self._ground))
        rows = np.ones((len(settings), 13))
        rows[:, 1:] = settings
        return Forecast(
            response.features - self._target + rows @ linear.reshape(8, 13).T,
            response.noise_sd * self.noise_ratio,
            (rows @ self._doubts * rows).sum(axis=2).T,
            response.upset_log_odds,
        )

    def focus(self, setting: Array, previous: Array) -> None:
        """Work out each feature's variance near here, as a quadratic form in [1, setting]."""
        select = np.zeros((8, 13, len(self._state)))
        select[:, :, self._traits :] = np.eye(8 * 13).reshape(8, 13, -1)
        select[:, 0, : self._traits] = self._trait_slopes(setting, previous)
        self._doubts = select @ self._covariance @ select.swapaxes(1, 2)

    def update(self, setting: Array, previous: Array, errors: Array) -> None:
        """An iterated extended Kalman update on one stride."""
        self._covariance[self._biases, self._biases] += DRIFT_SD**2
        before, linear_slopes = self._state, np.kron(np.eye(8), np.append(1, setting))
        for _ in range(RELINEARISATIONS):
            (expected,), (noise_sd,), *_ = self.forecast(setting[None], previous)
            slopes = np.hstack((self._trait_slopes(setting, previous), linear_slopes))
            innovation = errors - expected + slopes @ (self._state - before)
            cross = self._covariance @ slopes.T
            doubt = slopes @ cross
            # A scuff or an early swing should not be learned as the wearer's way.
            surprise = np.abs(innovation) / np.sqrt(doubt.diagonal() + noise_sd**2)
            noise = self._model.noise_correlation * np.outer(noise_sd, noise_sd)
            noise *= max(1, surprise.max() / OUTLIER_SDS) ** 2
            gain = np.linalg.solve(doubt + noise, cross.T).T
            self._state = before + gain @ innovation
            self._keep_traits_familiar()
        self._covariance -= gain @ cross.T
        self._covariance = (self._covariance + self._covariance.T) / 2
        usual_variance = doubt.diagonal() + (noise_sd / self.noise_ratio) ** 2
        self._track_noise(np.abs(innovation) / np.sqrt(usual_variance))

    def _keep_traits_familiar(self) -> None:
        """The network knows nothing beyond the wearers that it saw; the linear part takes over."""
        traits, mean = self._state[: self._traits], self._model.trait_mean
        traits[:] = np.clip(traits, mean - self._trait_reach, mean + self._trait_reach)

    def _trait_slopes(self, setting: Array, previous: Array) -> Array:
        nudged = self._state[: self._traits] + _NUDGE * np.eye(self._traits + 1, self._traits, -1)
        inputs = network_inputs(setting[None], previous, nudged, self._ground)
        features = self._model.predict(inputs).features
        return (features[1:] - features[0]).T / _NUDGE

    def _track_noise(self, surprise: Array) -> None:
        self._surprises.append(surprise)
        if len(self._surprises) >= NOISE_LEAST_STRIDES:
            ratio = np.median(self._surprises) / _MEDIAN_OF_ABSOLUTE_NORMAL
            self.noise_ratio = max(1.0, float(ratio))
