import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn import functional

from gaitloop.channels import CHANNELS
from gaitloop.speed.network import SpeedNetwork
from gaitloop.speed.streaming import StreamingNetwork, predict
from tests.unit.speed.models import noise, random_model


def textbook_tcn(model, inputs):
    """Zero-padded causal convolutions over every row, as Bai et al. give them."""
    weights = {name: torch.tensor(array) for name, array in model.weights.items()}

    def convolve(name, signal, dilation):
        kernel = weights[f"{name}.weight"]
        padded = functional.pad(signal, ((kernel.shape[2] - 1) * dilation, 0))
        return functional.conv1d(padded, kernel, weights[f"{name}.bias"], dilation=dilation)

    signal = torch.tensor(inputs.T)
    for block in range(4):
        inner = convolve(f"layers.{2 * block}", signal, 2**block).relu()
        inner = convolve(f"layers.{2 * block + 1}", inner, 2**block).relu()
        signal = (inner + (signal if block else convolve("skip", signal, 1))).relu()
    return (weights["head.weight"] @ signal + weights["head.bias"])[0].numpy()


def test_the_papers_network_has_5281_weights():
    assert sum(weight.numel() for weight in SpeedNetwork(28).parameters()) == 5281


@pytest.mark.parametrize("hop", [1, 2, 4, 8])
def test_one_pass_gives_every_window_of_the_textbook_network(hop):
    model, inputs = random_model(), noise(203)
    ours = SpeedNetwork.from_model(model)(torch.tensor(inputs)[None], hop)[0].detach()
    np.testing.assert_allclose(ours, textbook_tcn(model, inputs)[120::hop], atol=1e-5)


@settings(max_examples=40)
@given(
    seed=st.integers(0, 2**32),
    channels=st.integers(1, 28),
    width=st.integers(1, 32),
    rows=st.integers(121, 400),
    recipe=st.sampled_from(["paper", "default"]),
)
def test_streaming_equals_torch(seed, channels, width, rows, recipe):
    model = random_model(seed, CHANNELS[:channels], width, recipe)
    samples = noise(rows, model.channels, seed)
    windows = torch.tensor(model.inputs(samples)).unfold(0, 121, 2).transpose(1, 2)
    expected = SpeedNetwork.from_model(model)(windows)[:, 0].detach()
    np.testing.assert_allclose(predict(model, samples), expected, atol=1e-5, rtol=0)


def test_stepping_equals_running():
    model, inputs = random_model(), noise(300)
    network = StreamingNetwork(model)
    stepped = [network.step(hop) for hop in inputs.reshape(-1, 2, 28)]
    assert np.std(stepped) > 0.01
    np.testing.assert_allclose(stepped, StreamingNetwork(model).run(inputs), atol=1e-6)


def test_the_shipped_estimator_loads_neither_torch_nor_filterpy():
    code = (
        "import sys; from gaitloop.speed import estimator, model;"
        "estimator.SpeedEstimator(model.SpeedModel.load(model.SHIPPED_MODEL));"
        "assert not {'torch', 'filterpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
