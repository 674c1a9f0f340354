import json

import pytest
from click.testing import CliRunner

from tests.helpers import as_text
from w2vlite import Word2Vec
from w2vlite.cli import main


class Shell:
    def result(self, *arguments):
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    def __call__(self, *arguments):
        result = self.result(*arguments)
        assert result.exit_code == 0, result.output
        return result.stdout

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def error(self, *arguments):
        result = self.result(*arguments)
        assert (result.exit_code > 0, result.stdout) == (True, "")
        (line,) = result.stderr.splitlines()
        assert line.startswith("Error: ")
        return line


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs commands in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Shell()


@pytest.fixture
def text(write, topics):
    return write(as_text(topics[:3000]), "text.txt")


@pytest.fixture(scope="session")
def trained(topics):
    return Word2Vec(topics[:3000], vector_size=16, sample=0, compute_loss=True, workers=1)


@pytest.fixture
def model(trained, tmp_path):
    trained.save(tmp_path / "model")
    return tmp_path / "model"
