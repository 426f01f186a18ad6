from pathlib import Path
from typing import Annotated

import typer

from gaitloop.choices import Side
from gaitloop.errors import InputError

app = typer.Typer()


@app.command()
def report(
    files: Annotated[list[Path], typer.Argument(help="Recordings, or a visit's folder.")],
    out: Annotated[Path, typer.Option(help="The HTML file.")],
    wearer: Annotated[str | None, typer.Option(help="Only this wearer's recordings.")] = None,
    model: Annotated[
        Path | None, typer.Option(help="Replay from this; else from each recording's own.")
    ] = None,
    replay: Annotated[bool, typer.Option(help="Try every method on each walk.")] = True,
    side: Annotated[Side | None, typer.Option(help="Which leg, if a file has both.")] = None,
) -> None:
    """Write one self-contained page on a trial or a visit."""
    from gaitloop.recordings.mcap_header import read_metadata
    from gaitloop.recordings.visits import walks_in
    from gaitloop.speed.model import SpeedModel
    from gaitloop.studies.visit.page import build_report
    from gaitloop.studies.visit.walks import read_walk

    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out names the page, so it ends in .html: try {out / 'report.html'}")
    wearers = {
        path: read_metadata(path).get("wearer") if path.is_file() else None
        for path in walks_in(files)
    }
    names = sorted(set(filter(None, wearers.values())))
    if (wearer and wearer not in names) or (not wearer and len(names) > 1):
        raise InputError(f"give --wearer one of these recordings' wearers: {', '.join(names)}")
    start = SpeedModel.load(model) if model else None
    paths = [path for path, name in wearers.items() if wearer in (None, name)]
    walks = [walk for path in paths if (walk := read_walk(path, side))]
    if not walks:
        raise InputError(f"{files[0]} holds no sensor frames: nothing was recorded from a leg")
    title = wearer or next(iter(names), files[0].resolve().stem)
    build_report(title, walks, start, replay).write(out)
    typer.echo(f"Wrote {out}")
