"""Commands for the lab's hosts and containers."""

from pathlib import Path
from typing import Annotated

import typer

from gaitloop.errors import InputError

app = typer.Typer()
Option = typer.Option


@app.command()
def keys(
    leg_address: Annotated[str, typer.Argument(help="The leg's host, as the others reach it.")],
    out: Annotated[Path, Option(help="A folder of their own.")] = Path("deploy/secrets"),
    replace: Annotated[bool, Option("--replace", help="Void the keys made before.")] = False,
) -> None:
    """Make the keys that let a GPU box, a treadmill's computer and a tablet reach the leg."""
    from gaitloop.lab.keys import write_keys

    write_keys(leg_address, out, replace)
    typer.echo(
        f"Wrote the keys for {leg_address} to {out}. Copy only gpu-box.env to the GPU box's "
        "deploy/secrets, and only treadmill.env to the treadmill's computer."
    )


@app.command()
def swap(
    service: Annotated[str, typer.Argument(help="Any but the sensor.")],
    image: Annotated[str | None, Option(help="Else its present tag, as built now.")] = None,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A variable; may be repeated.")
    ] = None,
    project: Annotated[str, Option(envvar="COMPOSE_PROJECT_NAME", help="Compose's.")] = "gaitloop",
    patience: Annotated[float, Option(min=1, max=3600, help="Seconds to take over in.")] = 120,
    probation: Annotated[float, Option(min=0, max=3600, help="Seconds to stay well for.")] = 5,
) -> None:
    """Replace a service's container during a walk; roll back if the new one is unwell."""
    import signal

    from gaitloop.lab.containers import swap_containers

    variables = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not (name.isidentifier() and equals):
            raise InputError(f"--set {name}: write NAME=VALUE, as in GAITLOOP_CPU=3")
        variables[name] = value
    for ending in (signal.SIGTERM, signal.SIGHUP):  # A dropped terminal rolls back, as Ctrl-C does.
        signal.signal(ending, signal.default_int_handler)
    swap_containers(project, service, image, variables, patience, probation, typer.echo)
