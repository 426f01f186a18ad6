from pathlib import Path
from typing import Annotated

import typer

from gaitloop.cli.options import Ray, Workers

app = typer.Typer()


@app.command()
def calibrate(
    out: Annotated[Path, typer.Option(help="The folder for the calibration and its report.")],
    folder: Annotated[
        Path | None, typer.Argument(help="One folder a wearer; else simulated wearers.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(help="Write this model, calibrated, as model.safetensors.")
    ] = None,
    wearers: Annotated[int, typer.Option(min=2, help="How many to simulate.")] = 6,
    adapt_on: Annotated[
        str | None, typer.Option(help="The trial to adapt on; else that of widest speeds.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Finer sweeps, a wider search.")] = False,
    search: Annotated[
        bool, typer.Option(help="Search for dynamic lambda's weights; else take the paper's.")
    ] = True,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    workers: Workers = -1,
    ray: Ray = None,
) -> None:
    """Fit the curves, goals and weights by which sp and sp-dynamic steer."""
    from dataclasses import replace

    from gaitloop.files import write_atomically
    from gaitloop.speed.model import SpeedModel
    from gaitloop.studies.continual.bench import Bench
    from gaitloop.studies.continual.calibrate import calibrate as sweep
    from gaitloop.studies.continual.cohort import recorded_subjects, simulated_subjects

    given = SpeedModel.load(model) if model else None
    out.mkdir(parents=True, exist_ok=True)
    subjects = (
        recorded_subjects(folder, adapt_on)
        if folder
        else simulated_subjects(wearers, f"calibration-{seed}")
    )
    bench = Bench(subjects, seed, out / ".done", workers, ray)
    calibration, report = sweep(bench, given.recipe if given else "paper", full, search)
    report.write(out / "calibration.html")
    write_atomically(
        out / "calibration.json", f"{calibration.model_dump_json(indent=2)}\n".encode()
    )
    if given:
        calibrated = replace(given, calibration=calibration.model_dump(mode="json"))
        calibrated.save(out / "model.safetensors")
    if not calibration.trades():
        typer.echo("With these goals, lambda will not trade plasticity for stability.")
    typer.echo(f"Written to {out}: see calibration.html.")
