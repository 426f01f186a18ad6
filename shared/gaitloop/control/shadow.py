"""Whether the speed estimate has earned the right to drive the assistance."""

from collections import deque

from gaitloop.channels import RATE_HZ

BOUND_MPS = 0.10
LOST_MPS = 0.20
"""Trust, once earned, ends here: the simulated wearers walk safely up to this error."""
WINDOW_S = 30
_WALKING_MPS = 0.2


class ShadowScore:
    """The estimate's mean absolute error over the last `WINDOW_S` of walking."""

    def __init__(self) -> None:
        self._errors_mps: deque[float] = deque(maxlen=WINDOW_S * RATE_HZ)

    def add(self, estimate_mps: float | None, reference_mps: float | None) -> None:
        if estimate_mps is not None and (reference_mps or 0.0) > _WALKING_MPS:
            self._errors_mps.append(abs(estimate_mps - (reference_mps or 0.0)))

    def error_mps(self) -> float | None:
        full = len(self._errors_mps) == self._errors_mps.maxlen
        return sum(self._errors_mps) / len(self._errors_mps) if full else None

    def deserves_trust(self, has_it: bool) -> bool:
        error_mps = self.error_mps()
        return error_mps is not None and error_mps <= (LOST_MPS if has_it else BOUND_MPS)

    def why_not_trusted(self) -> str | None:
        error_mps = self.error_mps()
        if error_mps is None:
            return f"the estimate has not been scored yet: walk for {WINDOW_S} s at a known speed"
        if error_mps > BOUND_MPS:
            return (
                f"the estimate errs by {error_mps:.2f} m/s, above the bound of {BOUND_MPS:.2f}: "
                "keep walking while it learns, or pretrain on this leg's recordings"
            )
        return None
