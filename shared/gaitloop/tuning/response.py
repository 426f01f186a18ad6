"""What the default tuner knows before it meets a wearer: how simulated knees answered."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from gaitloop.tuning.features import Array

LEAST_NOISE_SD = 0.15
SIZE_TRAITS = 2
"""The first traits are height and mass, which are known; the filter infers the others."""


def network_inputs(settings: Array, previous: Array, traits: Array, ground: Array) -> Array:
    """A row for each row of `settings`, or of `traits`. `ground` is the speed and the slope."""
    inputs = np.empty((max(len(settings), len(traits)), 26 + traits.shape[1]))
    inputs[:, :12], inputs[:, 12:24] = settings, settings - previous
    inputs[:, 24:26], inputs[:, 26:] = ground, traits
    return inputs


class Response(NamedTuple):
    """A row for each row of inputs; features are flattened."""

    features: Array
    noise_sd: Array
    upset_log_odds: Array
    """That the stride goes badly otherwise: a scuff, an early swing, a missed phase."""


@dataclass(frozen=True)
class ResponseModel:
    """A small network from a setting to the stride that follows.

    It also takes the previous stride's setting, whose effect lingers, and the wearer's traits:
    the ways in which the simulated wearers differed.
    """

    first: Array
    first_bias: Array
    second: Array
    second_bias: Array
    output: Array
    output_bias: Array
    trait_mean: Array
    trait_covariance: Array
    noise_correlation: Array
    cost_weights: Array
    """From the IRL step, 4 x 2."""

    def predict(self, inputs: Array) -> Response:
        hidden = inputs
        for weights, bias in ((self.first, self.first_bias), (self.second, self.second_bias)):
            hidden = hidden @ weights + bias
            hidden *= expit(hidden)
        outputs = hidden @ self.output + self.output_bias
        noise_sd = LEAST_NOISE_SD + np.logaddexp(0, outputs[:, 8:16])
        return Response(outputs[:, :8], noise_sd, outputs[:, 16])
