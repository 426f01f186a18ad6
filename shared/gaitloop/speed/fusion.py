"""What late but accurate stride labels say about the network's present bias."""

import math

from gaitloop.speed.filter import HOP_S

MEMORY_S = 20.0
"""Without labels, the bias is forgotten over about this long."""
STRIDE_SD_MPS = 0.025
"""How far network and label differ over one stride, beyond the bias and the label's own error."""
GATE_SDS = 2.0


class BiasFilter:
    """A Kalman filter on label minus network, which drifts back to zero when left alone."""

    def __init__(self, error_sd_mps: float) -> None:
        self.bias_mps = 0.0
        self.variance = self.resting_variance = error_sd_mps**2

    def step(self) -> None:
        kept = 1 - HOP_S / MEMORY_S
        self.bias_mps *= kept
        self.variance += (1 - kept**2) * (self.resting_variance - self.variance)

    def observe(self, difference_mps: float, label_sd_mps: float) -> None:
        surprise = difference_mps - self.bias_mps
        expected = self.variance + label_sd_mps**2 + STRIDE_SD_MPS**2
        # An outlier counts for less the further out it is.
        gain = self.variance / max(expected, math.sqrt(expected) * abs(surprise) / GATE_SDS)
        self.bias_mps += gain * surprise
        self.variance *= 1 - gain
