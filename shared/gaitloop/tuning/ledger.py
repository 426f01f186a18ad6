"""The wearer's parameters: every change is checked, numbered, and can be taken back."""

from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np

from gaitloop.control.impedance import LegOffsets
from gaitloop.control.offsets import check_offsets, knee_share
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

    def knee_setting(self, speed_mps: float) -> Array:
        """As the controller applies it at this assist speed."""
        offsets = self.parameters.offsets
        return knee_share(offsets, speed_mps) * to_setting(offsets.knee)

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
        self._change(offsets, "tuning started")
        self.parameters = self.parameters.model_copy(update={"before_tuning": offsets})

    def try_knee(self, setting: Array, speed_mps: float) -> None:
        if not np.allclose(setting, self.knee_setting(speed_mps)):
            self.set_knee(setting, speed_mps, TUNING)

    def set_knee(self, setting: Array, speed_mps: float, reason: str) -> None:
        offsets = self.parameters.offsets
        if not np.allclose(setting, self.knee_setting(speed_mps)):
            tuned_at_mps = speed_mps if setting.any() else None
            offsets = replace(offsets, knee=to_offsets(setting), knee_speed_mps=tuned_at_mps)
        self._change(offsets, reason)

    def revert(self) -> None:
        offsets, before = self.parameters.offsets, self.parameters.before_tuning
        if before is None:
            raise InputError("there is no tuning to revert")
        self._change(replace(before, ankle=offsets.ankle), "tuning reverted")
        self._earlier.append(offsets)

    def edited(self, action: EditImpedance) -> LegOffsets:
        """What the edit would give; raises InputError if that is out of bounds."""
        phases = list(getattr(self.parameters.offsets, action.joint))
        phases[action.phase] = action.offset
        change: dict[str, Any] = {action.joint: tuple(phases)}
        offsets = replace(self.parameters.offsets, **change)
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

    def _change(self, offsets: LegOffsets, reason: str) -> None:
        check_offsets(offsets)
        self._highest_version += 1
        changes = {"version": self._highest_version, "offsets": offsets, "reason": reason}
        self.parameters = self.parameters.model_copy(update=changes)
