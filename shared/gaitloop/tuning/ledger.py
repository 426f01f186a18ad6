"""The wearer's parameters: every change is checked, numbered, and can be taken back."""

from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np

from gaitloop.control.impedance import LegOffsets
from gaitloop.control.offsets import check_offsets
from gaitloop.errors import InputError
from gaitloop.messages.actions import EditImpedance
from gaitloop.messages.tuning import Parameters
from gaitloop.tuning.features import Array
from gaitloop.tuning.tuner import to_offsets, to_setting

UNDO_DEPTH = 100
TUNING = "tuning"
"""The reason given for a setting that is on trial."""


class Ledger:
    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self._highest_version = parameters.version
        self._earlier: deque[LegOffsets] = deque(maxlen=UNDO_DEPTH)

    @property
    def can_undo(self) -> bool:
        return bool(self._earlier)

    @property
    def knee_setting(self) -> Array:
        return to_setting(self.parameters.offsets.knee)

    def see_in_force(self, version: int) -> None:
        """The controller ignores any version but a higher one, even if the stores lost theirs."""
        self._highest_version = max(self._highest_version, version)

    def adopt(self, stored: Parameters) -> None:
        self.parameters = stored
        self.see_in_force(stored.version)

    def begin_tuning(self) -> None:
        """A whole run of tuning is one step to undo."""
        offsets = self.parameters.offsets
        self._earlier.append(offsets)
        self._change(offsets, "tuning started", knee_before_tuning=offsets.knee)

    def try_knee(self, setting: Array) -> None:
        if not np.allclose(setting, self.knee_setting):
            self.set_knee(setting, TUNING)

    def set_knee(self, setting: Array, reason: str) -> None:
        self._change(replace(self.parameters.offsets, knee=to_offsets(setting)), reason)

    def revert(self) -> None:
        offsets, knee = self.parameters.offsets, self.parameters.knee_before_tuning
        if knee is None:
            raise InputError("there is no tuning to revert")
        self._earlier.append(offsets)
        self._change(replace(offsets, knee=knee), "tuning reverted")

    def edited(self, action: EditImpedance) -> LegOffsets:
        """What the edit would give; raises InputError if that is out of bounds."""
        phases: Any = list(getattr(self.parameters.offsets, action.joint))
        phases[action.phase] = action.offset
        offsets = replace(self.parameters.offsets, **{action.joint: tuple(phases)})
        check_offsets(offsets)
        return offsets

    def edit(self, action: EditImpedance) -> None:
        offsets = self.edited(action)
        self._earlier.append(self.parameters.offsets)
        self._change(offsets, "edited by hand")

    def undo(self) -> None:
        if not self._earlier:
            raise InputError("there is no change of impedance to undo")
        self._change(self._earlier.pop(), "undone")

    def _change(self, offsets: LegOffsets, reason: str, **more: object) -> None:
        check_offsets(offsets)
        self._highest_version += 1
        changes = {"version": self._highest_version, "offsets": offsets, "reason": reason}
        self.parameters = self.parameters.model_copy(update=changes | more)
