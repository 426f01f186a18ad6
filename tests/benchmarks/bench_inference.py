"""One estimate from the network: streaming, beside ONNX Runtime and torch on the whole window."""

import io
import warnings

import numpy as np
import onnxruntime
import torch

from gaitloop.speed.model import HOP, SHIPPED_MODEL, SpeedModel
from gaitloop.speed.network import SpeedNetwork
from gaitloop.speed.streaming import StreamingNetwork
from gaitloop.speed.stride import HISTORY
from tests.benchmarks.harness import Row, best_time_s
from tests.unit.speed.models import random_model


def microseconds(call, count):
    call()
    return best_time_s(lambda: [call() for _ in range(count)], repeats=7) / count * 1e6


def onnx_session(network, window):
    exported = io.BytesIO()
    # Wrapped, so that the exporter takes the hop for a constant and not an input.
    network = torch.nn.Sequential(network).eval()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(network, (window,), exported, input_names=["window"], dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(exported.getvalue(), options)


def compare(name, model):
    inputs = np.random.default_rng(0).normal(size=(HISTORY + HOP, len(model.mean))).astype("f")
    network, streaming = SpeedNetwork.from_model(model), StreamingNetwork(model)
    window, feed, hop = torch.tensor(inputs[None, 1:]), {"window": inputs[None, 1:]}, inputs[:HOP]
    session = onnx_session(network, window)
    np.testing.assert_allclose(streaming.run(inputs)[-1], session.run(None, feed)[0], atol=1e-5)

    ours = microseconds(lambda: streaming.step(hop), 10_000)
    with torch.inference_mode():
        peers = [
            ("ONNX Runtime", microseconds(lambda: session.run(None, feed), 1000), 10),
            ("torch", microseconds(lambda: network(window), 200), 75),
        ]
    for peer, theirs, target in peers:
        yield Row(
            f"one estimate, {name}",
            f"{ours:.1f} us ({theirs / ours:.0f} times faster)",
            f"{peer}: {theirs:.0f} us",
            f"{target} times faster",
            theirs / ours >= target,
        )


def measure():
    torch.set_num_threads(1)
    yield from compare("the paper's network", random_model())
    yield from compare("the shipped network", SpeedModel.load(SHIPPED_MODEL))
