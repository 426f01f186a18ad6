"""The speed paper's four studies, which take the same flags."""

from pathlib import Path
from typing import Annotated

import typer

from gaitloop.cli.options import Ray, Workers

app = typer.Typer()

STUDIES = {
    "tracking": "How closely SGD-MIMO holds its goals (speed paper, Fig. 3).",
    "balance": "Stability and plasticity against lambda (speed paper, Figs. 4-5).",
    "nine-trials": "The nine trials of the speed paper's Table II (Figs. 6-7).",
    "dynamic-lambda": "Dynamic against static lambda (speed paper, Fig. 8).",
}


def add_study(name: str, summary: str) -> None:
    @app.command(name, help=summary)
    def run(
        out: Annotated[Path, typer.Option(help="Studies that share a folder share their trials.")],
        folder: Annotated[
            Path | None, typer.Argument(help="One folder a wearer; else simulated wearers.")
        ] = None,
        wearers: Annotated[int, typer.Option(min=2, help="How many to simulate.")] = 10,
        adapt_on: Annotated[
            str | None, typer.Option(help="The trial to adapt on; else that of widest speeds.")
        ] = None,
        calibrated: Annotated[
            Path | None, typer.Option(help="Use this model's calibration, not the shipped one.")
        ] = None,
        folds: Annotated[
            int,
            typer.Option(min=2, help="Groups of wearers, each left out of pretraining in turn."),
        ] = 10,
        full: Annotated[bool, typer.Option("--full", help="The paper's whole grid.")] = False,
        seed: Annotated[int, typer.Option(min=0)] = 0,
        workers: Workers = -1,
        ray: Ray = None,
    ) -> None:
        import importlib

        from gaitloop.learning.calibration import calibration_of, shipped_calibration
        from gaitloop.speed.model import SpeedModel
        from gaitloop.studies.continual.bench import Bench
        from gaitloop.studies.continual.cohort import recorded_subjects, simulated_subjects

        calibration = (
            calibration_of(SpeedModel.load(calibrated)) if calibrated else shipped_calibration()
        )
        out.mkdir(parents=True, exist_ok=True)
        subjects = (
            recorded_subjects(folder, adapt_on)
            if folder
            else simulated_subjects(wearers, f"simulated-{seed}")
        )
        study = importlib.import_module(f"gaitloop.studies.continual.{name.replace('-', '_')}")
        bench = Bench(subjects, seed, out / ".done", workers, ray, folds, every_pair=full)
        study.study(bench, calibration, full).write(out / f"{name}.html")
        typer.echo(f"Written: {out / f'{name}.html'}, with its tables beside it as CSV.")


for study_name, study_summary in STUDIES.items():
    add_study(study_name, study_summary)
