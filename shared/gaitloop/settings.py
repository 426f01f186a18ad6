"""What every service is told at its start, from `GAITLOOP_*` environment variables.

A service with settings of its own declares them beside its code, under a longer prefix.
"""

import os
import tempfile
from pathlib import Path

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from gaitloop.choices import DEFAULT_LAMBDA, LAMBDA_RANGE, Assist, Labels, Method
from gaitloop.profile import GUEST

DATA_HOME = Path.home() / ".local/share/gaitloop"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GAITLOOP_", env_ignore_empty=True)

    source: str = "sim"
    """`sim`, `osl`, or a recording's path."""
    wearer: str = GUEST
    assist: Assist | None = None
    """None for the leg's own default: `fixed` on a real leg, otherwise `estimate`."""
    model: Path | None = None
    """None for the wearer's own model, or else the shipped one."""
    method: Method = "default"
    labels: Labels = "imu"
    balance_lambda: float = Field(default=DEFAULT_LAMBDA, ge=LAMBDA_RANGE[0], le=LAMBDA_RANGE[1])
    duration_s: float | None = Field(default=None, gt=0)
    lockstep: bool = False
    """A simulated or replayed leg waits for the services, so a busy machine changes nothing."""
    pace: float = Field(default=1.0, gt=0)
    """How many times faster than real time such a leg may go."""

    cpu: int | None = None
    """The one core to run on."""
    priority: int | None = Field(default=None, ge=1, le=99)
    """Real-time priority, with locked memory, where the system grants them."""

    run_dir: Path = Path(tempfile.gettempdir(), f"gaitloop-{os.getuid()}")
    """Holds the `ipc://` sockets; private to its user."""
    profiles_dir: Path = DATA_HOME / "wearers"
    out_dir: Path = Path("runs")
    redis_url: SecretStr | None = None
    """None for the socket `redis.sock` in `run_dir`."""
    leg_address: str | None = None
    """Set only on another host than the leg's."""
    health_file: Path | None = None
    """Gets each Health that a service sends. The loop itself writes it, so keep it in memory."""

    @property
    def resume_file(self) -> Path:
        """Left by the sensor, so that one started again knows the wearer and stays disarmed."""
        return self.run_dir / "sensor.json"

    def variables(self) -> dict[str, str]:
        """These settings as a child process's environment."""
        return {
            f"GAITLOOP_{name.upper()}": (
                value.get_secret_value() if isinstance(value, SecretStr) else str(value)
            )
            for name, value in self
            if value is not None
        }
