import json
from dataclasses import dataclass

import pytest
from hypothesis import settings

from deblur.cli import main

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@dataclass
class Run:
    status: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)

    def refused(self, status, *words):
        """One line on standard error, which holds all the words."""
        assert (self.status, len(self.err.splitlines())) == (status, 1), self.err
        assert all(word in self.err for word in words), self.err
        assert "please report" not in self.err


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), *map(str, more)])
        return Run(stop.value.code, *capsys.readouterr())

    return run
