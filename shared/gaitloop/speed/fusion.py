"""What late but accurate stride labels say about the network's present bias."""

import math

from gaitloop.speed.filter import HOP_S

MEMORY_S = 20.0
"""Without labels, the bias is forgotten over about this long."""
STRIDE_SD_MPS = 0.025
"""How far network and label differ over one stride, beyond the bias and the label's own error."""
GATE_SDS = 2.0
EASING_S = 0.1


class BiasFilter:
    """A Kalman filter on label minus network, which drifts back to zero when left alone."""

    def __init__(self, error_sd_mps: float) -> None:
        self.variance = self.resting_variance = error_sd_mps**2
        self.has_labels = False
        self._bias_mps = self._eased_mps = self._last_outlier_mps = 0.0

    def step(self) -> float:
        """The bias to add on this hop. It eases toward a new label, so no estimate jumps."""
        kept = 1 - HOP_S / MEMORY_S
        self._bias_mps *= kept
        self.variance += (1 - kept**2) * (self.resting_variance - self.variance)
        self._eased_mps += HOP_S / EASING_S * (self._bias_mps - self._eased_mps)
        return self._eased_mps

    def observe(self, difference_mps: float, label_sd_mps: float) -> None:
        self.has_labels = True
        surprise = difference_mps - self._bias_mps
        noise = label_sd_mps**2 + STRIDE_SD_MPS**2
        excess = surprise**2 / (GATE_SDS**2 * (self.variance + noise))
        if excess > 1 and surprise * self._last_outlier_mps > 0:
            self.variance += surprise * self._last_outlier_mps  # twice running is a real change
        elif excess > 1:
            noise = (self.variance + noise) * math.sqrt(excess) - self.variance
        self._last_outlier_mps = surprise if excess > 1 else 0.0
        gain = self.variance / (self.variance + noise)
        self._bias_mps += gain * surprise
        self.variance *= 1 - gain

    def shift(self, by_mps: float) -> None:
        self._bias_mps += by_mps
        self._eased_mps += by_mps
