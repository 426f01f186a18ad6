"""Protocols from the command line. The console service runs them."""

from typing import TYPE_CHECKING, Annotated

import typer

from gaitloop.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Iterable

    from gaitloop.messages.visit import PlannedTrial

app = typer.Typer()
protocol = typer.Typer(no_args_is_help=True)
app.add_typer(protocol, name="protocol", help="Take the wearer through a protocol's trials.")

Name = Annotated[str, typer.Argument(help="speed-paper, another known name, or a TOML file.")]


def _direct(do: str, name: str | None = None) -> None:
    from gaitloop.cli.operate import operate

    operate("protocol", do=do, name=name)


def _list(trials: "Iterable[PlannedTrial]") -> None:
    for trial in trials:
        typer.echo(f"{trial.name:>4}  {trial.title}{'  (done)' if trial.done else ''}")
        if trial.missing:
            typer.echo(f"      {trial.missing}")


@protocol.command()
def check(name: Name) -> None:
    """List a protocol's trials and the models that they lack, before the visit."""
    from gaitloop.messages.visit import PlannedTrial
    from gaitloop.protocols.models import missing_model
    from gaitloop.protocols.protocol import find_protocol, read_protocol
    from gaitloop.settings import Settings

    settings = Settings()
    trials = [
        PlannedTrial(
            name=trial.name,
            title=trial.title,
            done=False,
            missing=missing_model(settings, trial, bears_a_person=False),
        )
        for trial in read_protocol(find_protocol(settings, name)).trials
    ]
    _list(trials)
    if any(trial.missing for trial in trials):
        raise typer.Exit(1)


@protocol.command("open")
def open_(name: Name) -> None:
    """Begin a protocol with the present wearer."""
    from gaitloop.protocols.protocol import find_protocol
    from gaitloop.settings import Settings

    _direct("open", str(find_protocol(Settings(), name)))


@protocol.command()
def start(trial: Annotated[str | None, typer.Argument()] = None) -> None:
    """Resume, or start the next trial. A named trial begins from its start."""
    _direct("start", trial)


@protocol.command()
def pause() -> None:
    """Interrupt the trial, and freeze adaptation."""
    _direct("pause")


@protocol.command()
def at_speed() -> None:
    """Say that the treadmill has reached the cued speed."""
    _direct("at-speed")


@protocol.command()
def close() -> None:
    """Leave the protocol, and bring back the settings from before it."""
    _direct("close")


@protocol.command()
def status() -> None:
    """Show the trials, and what to do now."""
    import time

    from gaitloop.bus.node import Node
    from gaitloop.messages.topics import fresh_s
    from gaitloop.messages.visit import ProtocolState
    from gaitloop.settings import Settings

    with Node(None, Settings()) as node:
        until_s = time.monotonic() + fresh_s(ProtocolState)
        for state in node.listen(ProtocolState):
            if isinstance(state, ProtocolState):
                _list(state.trials)
                at = f"Trial {state.trial}: " if state.trial else ""
                typer.echo(at + (state.cue or "No protocol is open."))
                return
            if time.monotonic() > until_s:
                raise InputError("the console did not answer: see `gaitloop status`")
