"""The card that is shown over the game when an edit has a mistake."""

from pathlib import Path

from engine.devtools.overlay import Overlay
from engine.errors import GameError

_MAX_SHOWN = 3  # mistakes, as in notice.xml; the terminal has them all
_MAX_MESSAGE_LENGTH = 300
_HALTED = "The game is paused at a mistake. Mend it and save, or press F5"


class ErrorNotice(Overlay):
    def __init__(
        self, error: GameError, base_size: tuple[int, int], is_halted: bool = False
    ) -> None:
        super().__init__(Path(__file__).with_name("notice.xml"), base_size)
        shown, more = error.problems[:_MAX_SHOWN], len(error.problems[_MAX_SHOWN:])
        with self.acting():
            if is_halted:
                self["heading"].text.value = _HALTED
            for entry, problem in zip(self["mistakes"].children, shown, strict=False):
                (where, message, quote), origin = entry.children, problem.origin
                entry.visible, quote.visible = True, bool(origin and origin.quote())
                message.text.value = problem.message[:_MAX_MESSAGE_LENGTH]
                if origin:
                    where.text.value, quote.text.value = origin.brief, origin.quote()
            self["more"].visible = more > 0
            self["more"].text.value = f"… and {more} more in the terminal."
        self.step()
