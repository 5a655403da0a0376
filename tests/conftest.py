import itertools
import os

import pytest
from hypothesis import settings

import engine

# Mesa would otherwise offer 4.5, and accept shaders that a 3.3 driver refuses.
os.environ["MESA_GL_VERSION_OVERRIDE"] = "3.3"
os.environ["MESA_GLSL_VERSION_OVERRIDE"] = "330"

NUMBERS = itertools.count()

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(autouse=True)
def data_folder(tmp_path_factory, monkeypatch):
    """In place of the player's."""
    folder = tmp_path_factory.getbasetemp() / f"data-{next(NUMBERS)}"
    for name in ("XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(folder))
    return folder


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file in a fresh working folder, and gives its name."""
    monkeypatch.chdir(tmp_path)

    def write(text, name="game.xml"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    return write


@pytest.fixture
def load(write):
    """Loads a game from one scene's content, which starts on line 1, and what else is on top."""

    def load(scene="", top="", root="", settings="", **options):
        text = f'<game {root}><scene name="main" {settings}>{scene}</scene>{top}</game>'
        return engine.load(write(text), **options)

    return load


@pytest.fixture
def mistakes(load):
    """The messages with which a game is refused."""

    def mistakes(*arguments, **options):
        with pytest.raises(engine.GameError) as caught:
            load(*arguments, **options)
        return [f"{p.origin}: {p.message}" for p in caught.value.problems]

    return mistakes
