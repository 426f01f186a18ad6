from typer.testing import CliRunner

from gaitloop.cli.main import build_app


def gaitloop(*arguments):
    result = CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
