"""Stability-plasticity control: SGD-MIMO steers FM and FWT to Optimal Balance's goals."""

from gaitloop.learning.calibration import Goal, calibration_of
from gaitloop.learning.methods.base import Experience, Outcome
from gaitloop.learning.methods.conventional import Conventional
from gaitloop.learning.mimo import sgd_mimo


class StabilityPlasticity(Conventional):
    goal: Goal | None = None
    """None for the goal that lambda gives."""

    def after_round(self, outcome: Outcome, experience: Experience) -> None:
        metrics = outcome.metrics
        if metrics is None or metrics.fm is None or metrics.fwt is None:
            return
        calibration = calibration_of(experience.pretrained)
        goal = self.goal or calibration.goal(self.lambda_in_use(experience.balance_lambda))
        self.replay, self.learning_rate = sgd_mimo(
            self.replay,
            self.learning_rate,
            fm_loss=goal.fm - metrics.fm,
            fwt_loss=goal.fwt - metrics.fwt,
            calibration=calibration,
            coreset_strides=len(experience.coreset.strides),
        )


METHOD = StabilityPlasticity
