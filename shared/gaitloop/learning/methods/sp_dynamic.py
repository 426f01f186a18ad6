"""Stability-plasticity control whose lambda follows the data (Johnson et al., eq. 21-24)."""

import numpy as np

from gaitloop.choices import LAMBDA_RANGE
from gaitloop.learning.calibration import calibration_of
from gaitloop.learning.methods.base import Experience, Outcome
from gaitloop.learning.methods.sp import StabilityPlasticity


class DynamicLambda(StabilityPlasticity):
    weights: tuple[float, float, float] | None = None
    """None for the calibration's."""
    started_at: float | None = None
    balance_lambda: float = 0.0

    def lambda_in_use(self, setting: float) -> float:
        """A new setting by the operator starts lambda again from there."""
        return self.balance_lambda if setting == self.started_at else setting

    def after_round(self, outcome: Outcome, experience: Experience) -> None:
        weights = self.weights or calibration_of(experience.pretrained).lambda_weights
        factors = (outcome.label_shift, outcome.noise_mps, outcome.error_mps)
        moved = self.lambda_in_use(experience.balance_lambda) * (1 + np.dot(weights, factors))
        self.balance_lambda = float(np.clip(moved, *LAMBDA_RANGE))  # eq. 21
        self.started_at = experience.balance_lambda
        super().after_round(outcome, experience)


METHOD = DynamicLambda
