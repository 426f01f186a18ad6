from pathlib import Path
from typing import Annotated

import typer

from gaitloop.cli.options import Workers

app = typer.Typer()


@app.command()
def simulate(
    out: Annotated[Path, typer.Option(help="Gets a folder a wearer, as `pretrain` reads them.")],
    wearers: Annotated[int, typer.Option(min=1, max=10_000, help="How many.")] = 10,
    seed: Annotated[int, typer.Option(min=0, help="Another seed gives other people.")] = 0,
    profile: Annotated[
        str,
        typer.Option(
            help="staircase, staircase-holds, demo, or m/s and seconds such as 0.5:20,1.1:30."
        ),
    ] = "staircase",
    workers: Workers = -1,
) -> None:
    """Record simulated wearers on the treadmill, and count their falls and buckles."""
    from gaitloop.legs.simulated.cohort import record_cohort

    walks = record_cohort(out, wearers, seed, profile, workers)
    for walk in walks:
        typer.echo(
            "{file}: {mass_kg} kg, {height_m} m, {seconds:.0f} s, "
            "{falls} falls, {buckles} buckles".format(**walk)
        )
    upright = sum(not (walk["falls"] or walk["buckles"]) for walk in walks)
    typer.echo(f"{upright} of {len(walks)} wearers walked with no fall or buckle.")
