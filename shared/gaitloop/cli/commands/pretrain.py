from pathlib import Path
from typing import Annotated

import typer

from gaitloop.choices import Recipe
from gaitloop.errors import InputError

app = typer.Typer()


@app.command()
def pretrain(
    folder: Annotated[Path, typer.Argument(help="One folder a wearer, holding their recordings.")],
    out: Annotated[Path, typer.Option(help="The model file to write.")],
    recipe: Recipe = "default",
    withhold: Annotated[
        list[float] | None, typer.Option(help="Leave out this speed, in m/s. Repeatable.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Train a speed model on other wearers. The file keeps a few of their strides, for replay."""
    from functools import partial

    from gaitloop.progress import progress
    from gaitloop.recordings.read import read_cohort, read_recording

    if out.is_dir():
        raise InputError(f"--out {out} is a folder: name a file, such as model.safetensors")
    cohort = {
        wearer: [read_recording(path) for path in trials.values()]
        for wearer, trials in progress(read_cohort(folder).items(), "Reading")
    }
    out.parent.mkdir(parents=True, exist_ok=True)

    from gaitloop.learning.pretrain import pretrain as train

    model = train(cohort, recipe, seed, withhold or (), partial(progress, description="Training"))
    model.save(out)
    typer.echo(f"Trained on {len(cohort)} wearers and {len(model.channels)} channels: {out}")
