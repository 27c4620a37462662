import subprocess
import sys

import pytest

from driftbook import __version__
from driftbook_tools import cli


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "--help"),
        ("biuld", "biuld"),
        ("run", "CHAPTER"),
        ("build -p dim", "-p"),
        ("build --fast", "driftbook build --help"),
        ("params -f a.yaml -f b.yaml", "2 times"),
        ("run instabilty", "Did you mean instability?"),
        ("run phase-diagram", "`driftbook figure phase-diagram`"),
        ("reproduce walk.pdf -p dim 10", "driftbook figure -f walk.pdf -p dim 10"),
    ],
)
def test_a_wrong_command_gets_one_line(arguments, words, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli.main(arguments.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert words in err
    assert list(tmp_path.iterdir()) == []


def test_the_version_and_each_commands_help(capsys):
    assert cli.main(["--version"]) == 0
    assert capsys.readouterr().out == f"driftbook {__version__}\n"
    for name in cli.driftbook.commands:
        assert cli.main([name, "-h"]) == 0
        assert f"Usage: driftbook {name}" in capsys.readouterr().out


def test_the_help_imports_nothing_slow():
    code = "import sys; from driftbook_tools.cli import main; main(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "click" in loaded
    assert not {"numba", "pandas", "matplotlib", "nbformat", "sphinx", "papermill"} & set(loaded)
