"""The wearer's latest strides at each speed (Johnson et al., Algorithm 1)."""

from pydantic import Field

from gaitloop.choices import Split
from gaitloop.learning.packing import Packable, PackedStride
from gaitloop.speed.stride import Stride

BIN_WIDTH_MPS = 0.1
STRIDES_A_BIN = 7
USABLE_FROM_STRIDES = 2


def bin_of(speed_mps: float) -> int:
    return round(speed_mps / BIN_WIDTH_MPS)


class Entry(Packable):
    stride: PackedStride
    held_out: bool


class Bin(Packable):
    entries: list[Entry] = Field(default_factory=list)
    seen: int = 0


class Bins(Packable):
    """First in, first out. A stride stays for life on the side of the split that it came to."""

    by_speed: dict[int, Bin] = Field(default_factory=dict)
    seen: int = 0

    def add(self, stride: Stride, split: Split = "80-20") -> Entry:
        held = self.by_speed.setdefault(bin_of(stride.speed_mps), Bin())
        held.seen += 1
        self.seen += 1
        # A bin's second stride is its first held out, so a usable bin has both sides.
        held_out = held.seen % 5 == 2 if split == "80-20" else self.seen % 2 == 0
        held.entries = [*held.entries, Entry(stride=stride, held_out=held_out)][-STRIDES_A_BIN:]
        return held.entries[-1]

    def clear(self) -> None:
        self.by_speed.clear()

    @property
    def training(self) -> list[Stride]:
        return [entry.stride for entry in self._usable() if not entry.held_out]

    @property
    def validation(self) -> list[Stride]:
        return [entry.stride for entry in self._usable() if entry.held_out]

    def counts(self) -> dict[str, int]:
        """Strides held, by each bin's central speed."""
        return {
            f"{index * BIN_WIDTH_MPS:.1f}": len(held.entries)
            for index, held in sorted(self.by_speed.items())
        }

    def _usable(self) -> list[Entry]:
        return [
            entry
            for _, held in sorted(self.by_speed.items())
            if len(held.entries) >= USABLE_FROM_STRIDES
            for entry in held.entries
        ]
