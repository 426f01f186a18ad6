import typer

from gaitloop.errors import InputError

app = typer.Typer()


@app.command()
def status() -> None:
    """Show the leg and the health of each service. Exits with 1 unless all is well."""
    import time

    from rich.console import Console

    from gaitloop.bus import endpoints
    from gaitloop.bus.node import Node
    from gaitloop.live.view import view
    from gaitloop.live.watch import Watch
    from gaitloop.messages.leg import LegInfo
    from gaitloop.roster import SERVICES
    from gaitloop.settings import Settings

    watch, settings = Watch(), Settings()
    with Node(None, settings) as node:
        node.hear_directly(endpoints.FRAMES, LegInfo)  # Heard even with the broker down.
        until_s = time.monotonic() + 1.3
        for packet in node.packets():
            watch.hear(node.accept(packet) if packet else None)
            if time.monotonic() > until_s:
                break
    info, services = watch.latest(LegInfo), watch.services()
    if info is None and not services:
        raise InputError(f"nothing is running in {settings.run_dir}: start `gaitloop run`")
    Console().print(view(watch))
    healthy = {health.service for health in services if health.state == "ok"}
    if info is None or info.fault or not healthy >= set(SERVICES):
        raise typer.Exit(1)
