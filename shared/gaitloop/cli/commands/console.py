import typer

from gaitloop.errors import InputError

app = typer.Typer()


@app.command()
def console() -> None:
    """Print the console's link. Whoever has it can command the leg."""
    from gaitloop.console_link import read_link
    from gaitloop.settings import Settings

    settings = Settings()
    link = read_link(settings)
    if link is None:
        raise InputError(f"no console is running in {settings.run_dir}: start `gaitloop run`")
    if link.startswith("https:"):
        import segno

        segno.make(link, micro=False).terminal(compact=True)
    typer.echo(link)
