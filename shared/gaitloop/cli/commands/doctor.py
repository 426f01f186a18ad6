from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def doctor(
    source: Annotated[
        str | None, typer.Option(help="`osl` checks the real leg's devices before it is running.")
    ] = None,
) -> None:
    """Check devices, signs, priority, links and versions. Exits with 1 if a check fails."""
    from gaitloop.doctor.host import check_docker, check_real_leg, check_versions
    from gaitloop.doctor.system import check_system, listen
    from gaitloop.settings import Settings

    settings = Settings()
    heard = listen(settings)
    source = source or (heard.info.source if heard.info else settings.source)
    findings = [
        *check_versions(),
        *(check_real_leg() if source == "osl" else ()),
        *check_system(heard, settings),
        *check_docker(),
    ]
    for finding in findings:
        colour = {"ok": "green", "warn": "yellow", "FAIL": "red"}[finding.state]
        state = typer.style(f"{finding.state:4}", colour)
        typer.echo(f"{state}  {finding.topic:18}  {finding.detail}")
    if any(finding.state == "FAIL" for finding in findings):
        raise typer.Exit(1)
