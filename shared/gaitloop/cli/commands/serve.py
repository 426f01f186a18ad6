from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def serve(service: Annotated[str, typer.Argument(help="Such as `predictor`.")]) -> None:
    """Run one service, set up by GAITLOOP_* variables."""
    from gaitloop.serve import serve

    serve(service)
