"""The names that flags, settings and messages share. The first of each is its default."""

from typing import Literal

Method = Literal["default", "none", "conventional", "sp", "sp-dynamic"]
Recipe = Literal["default", "paper"]
Labels = Literal["imu", "reference"]
Assist = Literal["estimate", "reference", "fixed"]
Side = Literal["right", "left"]
Joint = Literal["knee", "ankle"]
Split = Literal["80-20", "odd-even"]
TuneMethod = Literal["default", "dhdp", "bilevel", "none"]
Walker = Literal["five-segment", "knee-ankle"]
Wearers = Literal["varied", "nominal"]
Engine = Literal["mujoco", "opensim"]
ExportFormat = Literal["parquet", "csv", "mat"]

LAMBDA_RANGE = (0.1, 0.9)
DEFAULT_LAMBDA = 0.6
