"""Carries a running game over to its edited files, by way of a snapshot."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from engine.app.game import Game
from engine.app.loading import compile_game
from engine.declare import assets
from engine.errors import GameError
from engine.logic.program import Program
from engine.saving.restoring import switch_program
from engine.saving.snapshot import snapshot


class Editing:
    def __init__(self, game: Game) -> None:
        self.game = game
        self.error: GameError | None = None  # of the files as they are now
        self.saved: dict[str, Any] = {}  # from which the game last went on
        self._last_good: Program | None = None

    def take(self, changed: Collection[Path]) -> bool:
        """Whether the game goes on with the new files."""
        game = self.game
        assets.forget(changed)
        try:
            program, before = compile_game(game.program.path), game.program
            with game.acting():
                saved = snapshot(game)
                switch_program(game, program, saved)
        except GameError as error:
            self.error = error
            return False
        self.error, self.saved, self._last_good = None, saved, before
        return True

    def undo(self, error: GameError) -> None:
        """Goes back to before the edit that has failed in play. With no edit, it raises."""
        if self._last_good is None:
            raise error
        self.error, program, self._last_good = error, self._last_good, None
        switch_program(self.game, program, self.saved)
