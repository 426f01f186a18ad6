from pathlib import Path
from typing import Annotated

import typer

from gaitloop.choices import DEFAULT_LAMBDA, LAMBDA_RANGE, Labels, Method, Split
from gaitloop.errors import InputError

app = typer.Typer()


@app.command()
def adapt(
    file: Annotated[Path, typer.Argument(help="A recording.")],
    out: Annotated[Path, typer.Option(help="The folder for the estimates, summary and model.")],
    model: Annotated[
        Path | None, typer.Option(help="The model to start from; else the simulated leg's.")
    ] = None,
    method: Method = "default",
    labels: Labels = "imu",
    balance_lambda: Annotated[
        float,
        typer.Option(
            "--lambda", min=LAMBDA_RANGE[0], max=LAMBDA_RANGE[1], help="For sp: plastic to stable."
        ),
    ] = DEFAULT_LAMBDA,
    freeze_at: Annotated[
        list[float] | None, typer.Option(help="Learn nothing at this speed, in m/s. Repeatable.")
    ] = None,
    split: Annotated[Split, typer.Option(help="Which strides are held out.")] = "80-20",
    trainers: Annotated[int, typer.Option(min=1, max=16, help="Candidates a round.")] = 1,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Learn a wearer's speed from a recording, as the live services would, but faster."""
    from functools import partial

    from gaitloop.learning.adapt import strides_for, walk
    from gaitloop.learning.learner import Learner
    from gaitloop.learning.memory import Controls
    from gaitloop.learning.scoring import score
    from gaitloop.live.outcome import LEARNING_FACTS, closing_words, write_outcome
    from gaitloop.progress import progress
    from gaitloop.recordings.read import read_recording
    from gaitloop.speed.model import SHIPPED_MODEL, SpeedModel

    model_out = out / "model.safetensors"
    if model and model.resolve() == model_out.resolve():
        raise InputError(
            f"--out would overwrite the starting model, {model}: choose another folder"
        )
    recording = read_recording(file)
    controls = Controls(
        method=method,
        balance_lambda=balance_lambda,
        frozen_speeds_mps=tuple(freeze_at or ()),
        split=split,
    )
    learner = Learner.begin(SpeedModel.load(model or SHIPPED_MODEL), controls, seed=seed)
    strides = strides_for(recording, learner, labels)
    out.mkdir(parents=True, exist_ok=True)
    watch = partial(progress, description="Adapting", total=len(recording.time_s))
    adapted = walk(recording, learner, strides, trainers, watch=watch)
    if not len(adapted.time_s):
        raise InputError(f"{file} has no unbroken 1.3 s of the model's channels to estimate from")

    adapted.model.save(model_out)
    facts = learner.state(labels).model_dump(include=LEARNING_FACTS)
    scored = score(adapted.time_s, adapted.speed_mps, recording.time_s, recording.speed_ref_mps)
    summary = write_outcome(out, scored, {"source": str(file), **facts})
    typer.echo(f"{closing_words(summary)}\nResults and plot: {out}")
