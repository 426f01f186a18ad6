"""What a method of adaptation decides. The `Learner` does everything else."""

from dataclasses import dataclass
from typing import ClassVar

from gaitloop.learning.bins import Bins
from gaitloop.learning.coreset import Coreset
from gaitloop.learning.jobs import Plan
from gaitloop.learning.metrics import Metrics
from gaitloop.learning.packing import Packable
from gaitloop.speed.model import SpeedModel
from gaitloop.speed.stride import Stride


@dataclass(frozen=True)
class Experience:
    """What the learner holds about the wearer, as a method sees it."""

    pretrained: SpeedModel
    model: SpeedModel
    bins: Bins
    coreset: Coreset
    balance_lambda: float
    seed: tuple[int, ...]
    """For `numpy.random.default_rng`; new with each stride, and the same in every replay."""


@dataclass(frozen=True)
class Update:
    """A model that a method puts to use without a trainer."""

    model: SpeedModel
    reason: str
    cancels_round: bool = False
    """Set for a rollback, since the round in training began from the model being left."""


@dataclass(frozen=True)
class Outcome:
    """A finished round."""

    accepted: bool
    metrics: Metrics | None
    """None until there is a task to measure."""
    label_shift: float
    noise_mps: float
    error_mps: float
    """L, N and E of the paper's eq. 21."""


class Adaptation(Packable):
    """Never imports torch. Its fields are its state, which is stored with the wearer."""

    learns: ClassVar[bool] = True
    """False switches the labeller off too."""
    fuses_labels: ClassVar[bool] = False
    """The filter is given each admitted label."""

    def admits(self, stride: Stride, experience: Experience) -> bool:
        """Whether a stride goes into the bins, the coreset and the filter."""
        return True

    def after_stride(self, stride: Stride, admitted: bool, experience: Experience) -> Update | None:
        return None

    def plans(self, experience: Experience, trainers: int) -> list[Plan]:
        """The round's candidates, at most one a trainer; none skips the round."""
        return []

    def after_round(self, outcome: Outcome, experience: Experience) -> Update | None:
        """`experience.model` is already the winner, if one was accepted."""
        return None

    def lambda_in_use(self, setting: float) -> float:
        return setting
