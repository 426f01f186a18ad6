import json
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

from gaitloop.channels import CHANNELS, imu_channels
from gaitloop.errors import InputError
from gaitloop.speed.model import SHIPPED_MODEL, SpeedModel
from gaitloop.speed.streaming import predict
from gaitloop.speed.stride import Stride
from tests.unit.speed.models import noise, random_model

STRIDES = tuple(Stride(n, n + 1.1, 0.5 * n, 0.02, CHANNELS, noise(200 + n)) for n in (1, 2))


def tampered(header=None, **arrays):
    stored = safetensors.numpy.load(random_model(seed_strides=STRIDES).to_bytes()) | arrays
    text = json.dumps(json.loads(stored["header"].tobytes()) | (header or {}))
    stored["header"] = np.frombuffer(text.encode(), np.uint8)
    return safetensors.numpy.save({k: v for k, v in stored.items() if v is not None})


def test_a_saved_model_comes_back_whole(tmp_path):
    model = random_model(
        recipe="default", seed_strides=STRIDES, calibration={"a": [1]}, provenance={"seed": 3}
    )
    model.save(tmp_path / "model.safetensors")
    loaded = SpeedModel.load(tmp_path / "model.safetensors")
    np.testing.assert_array_equal(predict(loaded, noise(200)), predict(model, noise(200)))
    assert (loaded.calibration, loaded.provenance) == ({"a": [1]}, {"seed": 3})
    first = loaded.seed_strides[0]
    assert (first.start_s, first.end_s, first.speed_mps, first.speed_sd_mps) == (1, 2.1, 0.5, 0.02)
    np.testing.assert_allclose(loaded.seed_strides[1].samples, noise(202), rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "damaged"),
        (random_model().to_bytes()[:-9], "damaged"),
        (safetensors.numpy.save({"other": np.zeros(3)}), "no speed model"),
        (tampered({"format_version": 2}), "newer"),
        (tampered({"rate_hz": 200}), "200 Hz"),
        (tampered({"recipe": "secret"}), "unknown"),
        (tampered({"channels": ["emg"] * 28}), "channels"),
        (tampered({"error_sd_mps": float("nan")}), "expected error"),
        (tampered({"calibration": 3}), "damaged"),
        (tampered(**{"weights.head.bias": np.float32([np.nan])}), "head.bias holds NaN"),
        (tampered(**{"weights.layers.3.weight": np.zeros((10, 10, 3), "f")}), "does not fit"),
        (tampered(**{"weights.layers.7.bias": None}), "layers.7.bias does not fit"),
        (tampered(scale=np.zeros(28, "f")), "scale"),
        (tampered(**{"seed_strides.samples": np.zeros((5, 28), "f")}), "strides are damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_by_name_and_cause(tmp_path, content, complaint):
    (tmp_path / "bad").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.*{complaint}"):
        SpeedModel.load(tmp_path / "bad")


def test_weights_cannot_change_behind_the_checks():
    model = random_model()
    with pytest.raises(ValueError, match="read-only"):
        model.weights["head.bias"][0] = np.nan
    with pytest.raises(InputError, match="NaN"):
        replace(model, weights={**model.weights, "head.bias": np.float32([np.inf])})


def test_a_source_without_the_models_channels_is_refused():
    with pytest.raises(InputError, match=r"walk lacks.*thigh_acc_x_mps2.*19 more.*pretrain"):
        random_model().check_channels(imu_channels("foot"), "walk")


def test_the_shipped_model_knows_only_simulated_wearers():
    model = SpeedModel.load(SHIPPED_MODEL)
    assert (model.channels, model.recipe) == (CHANNELS, "default")
    assert all(wearer.startswith("sim-") for wearer in model.provenance["wearers"])
