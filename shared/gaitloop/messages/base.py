"""What every message carries."""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class Strict(BaseModel):
    # Schemas are built on first use, so that a service starts without paying for the others'.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class Message(Strict):
    """The bus fills in this header on publishing."""

    schema_version: Literal[1] = 1
    boot_id: str = ""
    wearer_id: str = ""
    seq: int = 0
    leg_time_s: float = 0.0
    """The leg host's monotonic clock; from another host, the latest value heard from the leg."""


HEADER = set(Message.model_fields)
