"""What the console's buttons do, from the command line."""

import math
from pathlib import Path
from typing import Annotated, Literal, get_args

import typer

from gaitloop.choices import Assist, Joint, Method, Side
from gaitloop.errors import InputError

PhaseName = Literal["stance-flexion", "stance-extension", "swing-flexion", "swing-extension"]

app = typer.Typer()


def _send(kind: str, **fields: object) -> None:
    from gaitloop.cli.operate import operate

    operate(kind, **fields)


@app.command()
def stop() -> None:
    """Latch the leg in its safe state. The belt keeps running."""
    _send("stop")


@app.command()
def arm() -> None:
    """Check the leg, then let the controller drive it."""
    _send("arm")


@app.command()
def home() -> None:
    """Find the real leg's joint zeros. Nobody may be wearing it."""
    _send("home")


@app.command()
def assist(speed: Assist) -> None:
    """Choose the speed that scales the assistance."""
    _send("assist", assist=speed)


@app.command()
def belt(speed_mps: float) -> None:
    """Drive the simulated belt."""
    _send("belt", speed_mps=speed_mps)


@app.command()
def wearer(
    wearer_id: Annotated[str, typer.Argument(metavar="ID")],
    mass_kg: float | None = None,
    height_m: float | None = None,
    side: Side | None = None,
) -> None:
    """Choose or create a wearer. The leg must be stopped."""
    _send("wearer", id=wearer_id, mass_kg=mass_kg, height_m=height_m, side=side)


@app.command()
def start_trial(name: str) -> None:
    """Record to a new file under this name."""
    _send("start-trial", name=name)


@app.command()
def end_trial() -> None:
    """Finish the trial's file."""
    _send("end-trial")


@app.command()
def note(text: str) -> None:
    """Add a note to the recording."""
    _send("note", text=text)


@app.command()
def learning(
    method: Method | None = None,
    balance_lambda: Annotated[float | None, typer.Option("--lambda")] = None,
    freeze: Annotated[bool | None, typer.Option("--freeze/--unfreeze")] = None,
    freeze_at: Annotated[
        list[float] | None, typer.Option(help="Freeze at this speed only; repeat for more.")
    ] = None,
) -> None:
    """Change how the speed model adapts, while the wearer walks."""
    speeds = freeze_at or ([] if freeze is False else None)
    _send(
        "learning",
        method=method,
        balance_lambda=balance_lambda,
        frozen=freeze,
        frozen_speeds_mps=speeds,
    )


@app.command()
def roll_back(version: Annotated[int | None, typer.Argument()] = None) -> None:
    """Go back to an earlier speed model; without a version, to the one before."""
    _send("roll-back", version=version)


@app.command()
def restart_learning(model: Annotated[Path | None, typer.Argument()] = None) -> None:
    """Learn this wearer anew, from this model or the one that the run began with."""
    _send("restart-learning", model=model and str(model.absolute()))


@app.command()
def tuning(do: Literal["start", "pause", "resume", "revert"]) -> None:
    """Direct the live knee tuner."""
    _send("tune", do=do)


@app.command()
def impedance(
    joint: Joint,
    phase: PhaseName,
    stiffness: Annotated[float, typer.Option(help="Times the scheduled value.")] = 1.0,
    damping: Annotated[float, typer.Option(help="Times the scheduled value.")] = 1.0,
    equilibrium_deg: Annotated[float, typer.Option(help="Added to the scheduled angle.")] = 0.0,
) -> None:
    """Set all three offsets of one joint in one phase."""
    if min(stiffness, damping) <= 0:
        raise InputError("--stiffness and --damping are factors, and must be above zero")
    offset = {
        "log_stiffness": math.log(stiffness),
        "log_damping": math.log(damping),
        "equilibrium_rad": math.radians(equilibrium_deg),
    }
    _send("edit-impedance", joint=joint, phase=get_args(PhaseName).index(phase), offset=offset)


@app.command()
def undo_impedance() -> None:
    """Take back the last change of impedance."""
    _send("undo-impedance")
