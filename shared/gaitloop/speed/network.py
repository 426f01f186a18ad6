"""The temporal convolutional network (Johnson et al., Table I), in torch, for training."""

from dataclasses import replace
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from gaitloop.speed.model import DILATIONS, KERNEL, SpeedModel

PAPER_WIDTH = 10
PAPER_DROPOUT = 0.2


class SpeedNetwork(nn.Module):
    def __init__(self, inputs: int, width: int = PAPER_WIDTH, dropout: float = PAPER_DROPOUT):
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Conv1d(width if layer else inputs, width, KERNEL)
            for layer in range(2 * len(DILATIONS))
        )
        self.skip = nn.Conv1d(inputs, width, 1)
        self.head = nn.Linear(width, 1)
        self.dropout = nn.Dropout(dropout)

    def forward(self, inputs: Tensor, hop: int = 1) -> Tensor:
        """Speeds (batch, window) from `SpeedModel.inputs` (batch, time, input).

        Window i ends at row HISTORY + i * hop. One pass yields them all, and each layer computes
        only the rows that a later one reads, so a hop of 2, 4 or 8 is that much cheaper.
        """
        signal, spacing = inputs.transpose(1, 2), 1
        for block, dilation in enumerate(DILATIONS):
            next_spacing = min(2 * dilation, hop)
            gap, stride = dilation // spacing, next_spacing // spacing
            inner = self._convolve(2 * block, signal, gap, 1)
            inner = self._convolve(2 * block + 1, inner, gap, stride)
            residual = signal[..., 2 * (KERNEL - 1) * gap :: stride]
            signal = torch.relu(inner + (residual if block else self.skip(residual)))
            spacing = next_spacing
        return self.head(signal.transpose(1, 2)).squeeze(-1)

    def _convolve(self, layer: int, signal: Tensor, dilation: int, stride: int) -> Tensor:
        weight, bias = self.layers[layer].parameters()
        return self.dropout(functional.conv1d(signal, weight, bias, stride, 0, dilation).relu())

    @classmethod
    def from_model(cls, model: SpeedModel) -> Self:
        """In evaluation mode. Only the paper's recipe trains with dropout."""
        network = cls(len(model.mean), model.width, PAPER_DROPOUT if model.recipe == "paper" else 0)
        network.load_state_dict({k: torch.tensor(v) for k, v in model.weights.items()})
        return network.eval()

    def to_model(self, model: SpeedModel) -> SpeedModel:
        """`model`, with this network's weights."""
        return replace(model, weights=self.arrays())

    def arrays(self) -> dict[str, NDArray[np.float32]]:
        return {name: weight.cpu().numpy().copy() for name, weight in self.state_dict().items()}
