"""The names that flags, settings and messages share. The first of each is its default."""

from typing import Literal

Method = Literal["default", "none", "conventional", "sp", "sp-dynamic"]
Recipe = Literal["default", "paper"]
Labels = Literal["imu", "reference"]
Assist = Literal["estimate", "reference", "fixed"]
Side = Literal["right", "left"]
Joint = Literal["knee", "ankle"]
