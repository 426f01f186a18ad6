import time
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from gaitloop.choices import Assist, Labels, Method
from gaitloop.errors import InputError

app = typer.Typer()
Option = typer.Option


@app.command()
def run(
    source: Annotated[str | None, Option(help="sim (the default), osl, or a recording.")] = None,
    wearer: Annotated[
        str | None, Option(metavar="ID", help="Whose profile to use and keep; else a guest's.")
    ] = None,
    assist: Annotated[
        Assist | None,
        Option(help="The speed that scales assistance: estimate, or on a real leg fixed."),
    ] = None,
    model: Annotated[
        Path | None, Option(help="Start from this; else the wearer's or the simulated leg's.")
    ] = None,
    method: Annotated[Method | None, Option(help="[default: default]")] = None,
    labels: Annotated[Labels | None, Option(help="[default: imu]")] = None,
    balance_lambda: Annotated[
        float | None, Option("--lambda", help="For sp: plastic to stable. [default: 0.6]")
    ] = None,
    duration: Annotated[float | None, Option(help="In seconds of walking.")] = None,
    out: Annotated[Path | None, Option(help="[default: runs/DATE-TIME]")] = None,
    profile: Annotated[
        str | None, Option(help="The simulated belt: demo, staircase, or such as 0.5:20,1.1:30.")
    ] = None,
    pace: Annotated[
        float | None, Option(help="Go up to this many times real time, in lock-step.")
    ] = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, help="The console's; 0 for any free one.")
    ] = None,
    redis_url: Annotated[str | None, Option(help="Else a private server is started.")] = None,
) -> None:
    """Run every service on this machine, until the walk or the duration ends."""
    from gaitloop.legs.opening import leg_names
    from gaitloop.live.run import run
    from gaitloop.settings import Settings

    flags = {
        "source": source,
        "wearer": wearer,
        "assist": assist,
        "model": model,
        "method": method,
        "labels": labels,
        "balance_lambda": balance_lambda,
        "duration_s": duration,
        "out_dir": out or Path("runs", time.strftime("%Y%m%d-%H%M%S")),
        "pace": pace,
        "lockstep": None if pace is None else True,
        "redis_url": redis_url,
    }
    settings = Settings(**_given(flags))
    if settings.source not in leg_names() and not Path(settings.source).exists():
        legs = ", ".join(sorted(leg_names()))
        raise InputError(f"--source {settings.source}: no such recording, and not one of {legs}")
    variables = {
        "GAITLOOP_SIM_PROFILE": profile,
        "GAITLOOP_SIM_REPEAT": settings.duration_s is not None,
        "GAITLOOP_CONSOLE_PORT": port,
    }
    run(settings, {name: str(value) for name, value in _given(variables).items()})


def _given(values: Mapping[str, object]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
