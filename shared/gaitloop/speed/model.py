"""A speed model, and its one safetensors file. Nothing here needs torch."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from gaitloop.channels import CHANNELS, RATE_HZ
from gaitloop.choices import Recipe
from gaitloop.errors import InputError
from gaitloop.files import write_atomically
from gaitloop.speed.features import feature_count, features
from gaitloop.speed.seed_strides import pack_strides, unpack_strides
from gaitloop.speed.stride import Stride

FORMAT_VERSION = 1
SHIPPED_MODEL = Path(__file__).with_name("simulated.safetensors")

# Johnson et al., Table I: residual blocks of two causal convolutions each.
KERNEL = 5
DILATIONS = (1, 2, 4, 8)
HOP = 2
"""Samples between two estimates: 50 Hz."""

HEADER_FIELDS = ("channels", "recipe", "rate_hz", "error_sd_mps", "provenance", "calibration")


def weight_shapes(inputs: int, width: int) -> dict[str, tuple[int, ...]]:
    shapes: dict[str, tuple[int, ...]] = {"skip.weight": (width, inputs, 1), "skip.bias": (width,)}
    for layer in range(2 * len(DILATIONS)):
        shapes[f"layers.{layer}.weight"] = (width, width if layer else inputs, KERNEL)
        shapes[f"layers.{layer}.bias"] = (width,)
    return shapes | {"head.weight": (1, width), "head.bias": (1,)}


@dataclass(frozen=True, eq=False)
class SpeedModel:
    """Valid once made, so `dataclasses.replace` is the way to change one."""

    channels: tuple[str, ...]
    recipe: Recipe
    mean: NDArray[np.float32]
    scale: NDArray[np.float32]
    """The network reads (feature - mean) / scale."""
    weights: Mapping[str, NDArray[np.float32]]
    rate_hz: int = RATE_HZ
    error_sd_mps: float = 0.15
    """The error to expect of this model, while no label says otherwise."""
    provenance: Mapping[str, Any] = field(default_factory=dict)
    seed_strides: tuple[Stride, ...] = ()
    """Strides from pretraining, with which the coreset starts."""
    calibration: Mapping[str, Any] = field(default_factory=dict)
    """The stability-plasticity curves, as JSON."""

    def __post_init__(self) -> None:
        if self.rate_hz != RATE_HZ:
            raise InputError(f"the model is for {self.rate_hz} Hz, but legs run at {RATE_HZ} Hz")
        if self.recipe not in ("default", "paper"):
            raise InputError(f"the model's recipe, {self.recipe!r}, is unknown")
        if not 0 < len(self.channels) == len(set(self.channels) & set(CHANNELS)):
            raise InputError("the model's channels are missing, unknown or repeated")
        if not 0 < self.error_sd_mps < np.inf:
            raise InputError("the model's expected error is not a positive number")
        inputs = feature_count(self.recipe, self.channels)
        width = np.size(self.weights.get("skip.bias", ()))
        expected = weight_shapes(inputs, width) | {"mean": (inputs,), "scale": (inputs,)}
        arrays = {**self.weights, "mean": self.mean, "scale": self.scale}
        for name in sorted(expected.keys() | arrays.keys()):
            array = arrays.get(name)
            if array is None or array.shape != expected.get(name) or array.dtype != np.float32:
                raise InputError(f"the model's {name} does not fit its network and channels")
            if not np.isfinite(array).all():
                raise InputError(f"the model's {name} holds NaN or infinity")
            array.setflags(write=False)
        if self.scale.min() <= 0:
            raise InputError("the model's scale is not positive")

    @property
    def width(self) -> int:
        return len(self.weights["skip.bias"])

    def check_channels(self, available: Collection[str], source: str) -> None:
        if missing := [name for name in self.channels if name not in available]:
            more = f" and {len(missing) - 3} more" if len(missing) > 3 else ""
            raise InputError(
                f"{source} lacks channels that the model needs ({', '.join(missing[:3])}{more}): "
                "make a model for its channels with `gaitloop pretrain` and pass it as --model"
            )

    def inputs(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        """What the network reads, a row for each unscaled row of `channels`."""
        return self.scaled(features(self.recipe, self.channels, samples))

    def scaled(self, read: NDArray[np.float32]) -> NDArray[np.float32]:
        return (read - self.mean) / self.scale

    def to_bytes(self) -> bytes:
        header = {name: getattr(self, name) for name in HEADER_FIELDS}
        arrays = {f"weights.{name}": array for name, array in self.weights.items()}
        arrays |= {"mean": self.mean, "scale": self.scale}
        arrays |= pack_strides(self.seed_strides)
        # safetensors reads its own metadata only from a path, and models also come from Redis.
        text = json.dumps({"format_version": FORMAT_VERSION, **header})
        arrays["header"] = np.frombuffer(text.encode(), np.uint8)
        return safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in arrays.items()})

    @classmethod
    def from_bytes(cls, content: bytes, where: str = "the model") -> Self:
        try:
            arrays = safetensors.numpy.load(content)
            header = json.loads(arrays["header"].tobytes())
            if (version := header["format_version"]) > FORMAT_VERSION:
                raise InputError(f"model format {version} is newer than this gaitloop: upgrade it")
            header["channels"] = channels = tuple(header["channels"])
            header |= {name: dict(header[name]) for name in ("provenance", "calibration")}
            return cls(
                mean=arrays["mean"],
                scale=arrays["scale"],
                weights={
                    name.removeprefix("weights."): array
                    for name, array in arrays.items()
                    if name.startswith("weights.")
                },
                seed_strides=tuple(unpack_strides(arrays, channels)),
                **{name: header[name] for name in HEADER_FIELDS},
            )
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        except (SafetensorError, KeyError, TypeError, ValueError):
            raise InputError(
                f"{where} is damaged or is no speed model: make one with `gaitloop pretrain`"
            ) from None

    def save(self, path: Path) -> None:
        write_atomically(path, self.to_bytes())

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.from_bytes(path.read_bytes(), str(path))
        except OSError as error:
            raise InputError(f"{path}: cannot read the model: {error.strerror}") from None
