import subprocess
import sys

import pytest

from glassnet.cli.arguments import parse


@pytest.mark.parametrize("command", ["explain", "inspect", "sweep", "ui", "init"])
def test_every_command_has_an_example(command, capsys):
    with pytest.raises(SystemExit, match=r"^0$"):
        parse([command, "--help"])
    assert f"examples:\n  glassnet {command} " in capsys.readouterr().out


def test_help_loads_no_large_library():
    program = "import sys, glassnet.cli.main; print({'torch', 'numpy', 'pydantic', 'hydra'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
