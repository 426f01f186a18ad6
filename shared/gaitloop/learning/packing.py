"""Learning state as a small JSON document plus blobs named by their content.

Strides and models never change, so a store writes each of them once, however often it saves.
"""

import hashlib
import io
from collections.abc import Callable, Mapping
from typing import Annotated, Any, NamedTuple, Self, cast
from weakref import WeakKeyDictionary

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    ValidationInfo,
)

from gaitloop.speed.model import SpeedModel
from gaitloop.speed.stride import Stride


class Packed(NamedTuple):
    document: bytes
    blobs: Mapping[str, bytes]


class Packable(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    def pack(self) -> Packed:
        blobs: dict[str, bytes] = {}
        return Packed(self.model_dump_json(context=blobs).encode(), blobs)

    @classmethod
    def unpack(cls, packed: Packed) -> Self:
        """Raises ValueError for anything damaged."""
        return cls.model_validate_json(packed.document, context=(packed.blobs, {}))

    def to_bytes(self) -> bytes:
        document, blobs = self.pack()
        parts = {"document": document, **blobs}
        return safetensors.numpy.save({name: _as_array(blob) for name, blob in parts.items()})

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        try:
            parts = {name: blob.tobytes() for name, blob in safetensors.numpy.load(content).items()}
        except safetensors.SafetensorError as error:
            raise ValueError(str(error)) from None
        return cls.unpack(Packed(parts.pop("document", b""), parts))


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _as_array(content: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(content, np.uint8)


def _stride_to_bytes(stride: Stride) -> bytes:
    label = [stride.start_s, stride.end_s, stride.speed_mps, stride.speed_sd_mps]
    return safetensors.numpy.save(
        {
            "label": np.array(label, np.float64),
            "channels": _as_array(",".join(stride.channels).encode()),
            "samples": np.ascontiguousarray(stride.samples),
        }
    )


def _stride_from_bytes(content: bytes) -> Stride:
    parts = safetensors.numpy.load(content)
    start_s, end_s, speed_mps, speed_sd_mps = parts["label"].tolist()
    channels = tuple(parts["channels"].tobytes().decode().split(","))
    return Stride(start_s, end_s, speed_mps, speed_sd_mps, channels, parts["samples"])


def _array_to_bytes(array: NDArray[Any]) -> bytes:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file.getvalue()


def _array_from_bytes(content: bytes) -> NDArray[Any]:
    return np.load(io.BytesIO(content), allow_pickle=False)


_ENCODED: WeakKeyDictionary[Any, tuple[str, bytes]] = WeakKeyDictionary()


def part(value: Stride | SpeedModel | NDArray[Any]) -> tuple[str, bytes]:
    """A blob's name and content. Only an array can change, so the others are encoded once."""
    if isinstance(value, np.ndarray):
        content = _array_to_bytes(value)
        return digest(content), content
    if value not in _ENCODED:
        content = _stride_to_bytes(value) if isinstance(value, Stride) else value.to_bytes()
        _ENCODED[value] = digest(content), content
    return _ENCODED[value]


def _write(value: Any, info: SerializationInfo[Any]) -> str:
    name, content = part(value)
    info.context[name] = content
    return name


def _reader(kind: type, decode: Callable[[bytes], Any]) -> PlainValidator:
    def read(value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, kind):
            return value
        blobs, decoded = cast(tuple[Mapping[str, bytes], dict[str, Any]], info.context)
        name = str(value)
        if name not in decoded:
            if digest(blobs.get(name, b"")) != name:
                raise ValueError(f"its part {name} is missing or damaged")
            decoded[name] = decode(blobs[name])
        return decoded[name]

    return PlainValidator(read)


_WRITER = PlainSerializer(_write)
PackedStride = Annotated[Stride, _reader(Stride, _stride_from_bytes), _WRITER]
PackedModel = Annotated[SpeedModel, _reader(SpeedModel, SpeedModel.from_bytes), _WRITER]
PackedArray = Annotated[NDArray[Any], _reader(np.ndarray, _array_from_bytes), _WRITER]
