import pytest
from editor_driver import EditorDriver


@pytest.fixture
def edit(write, monkeypatch):
    """Opens the editor on a game's text, or on a path."""
    drivers = []

    def edit(game, **options):
        path = write(game) if isinstance(game, str | bytes) else game
        drivers.append(EditorDriver(path, monkeypatch, **options))
        return drivers[-1]

    yield edit
    for driver in drivers:
        driver.close()
