"""The output of `steadfit table`."""

from typer.testing import CliRunner

from app.cli import cli


def test_formulas_are_escaped_and_negative_numbers_are_not(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("=name,y,z\n=1+1,-1.5,-2\n@SUM(A1),-2e-09,=2+2\n-5,3,<-1\n+cmd,4,5\n")
    assert CliRunner().invoke(cli, ["table", str(path)]).stdout.splitlines() == [
        "'=name,y,z",
        "'=1+1,-1.5,-2",
        "'@SUM(A1),-2e-09,'=2+2",
        "-5,3,<-1",
        "'+cmd,4,5",
    ]
