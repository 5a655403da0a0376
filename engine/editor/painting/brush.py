"""What is being painted, and with what. The palette and the painting tools share it."""

from engine.editor.keys import definition_of
from engine.editor.painting.art import Art, Ink
from engine.editor.painting.lay import lays_in
from engine.editor.painting.tiles import TileArt, flipped
from engine.editor.state import Editor
from engine.errors import Invalid


class Brush:
    def __init__(self, editor: Editor) -> None:
        self.editor, self.ink, self.mode = editor, Ink(), "Freehand"
        self._arts: list[Art] = []
        self._chosen: dict[str, int] = {}  # by scene: an index into `arts`
        self._stamp: object = None
        self._selection: object = None  # when it was last followed

    @property
    def arts(self) -> list[Art]:
        """All the text art of the scene."""
        editor, game = self.editor, self.editor.game
        is_gone = any(art.record and not art.record.alive for art in self._arts)
        if self._stamp != (stamp := (game.world, game.program)) or is_gone:
            rows = game.world.stores["tiles"].group.tolist()
            layers = ((r, definition_of(r)) for r in map(game.world.records.__getitem__, rows))
            self._arts = [TileArt(editor, r, d) for r, d in layers if d and "tiles" in d.components]
            self._arts += lays_in(editor)
            self._stamp = stamp
            self._check_ink()
        return self._arts

    @property
    def art(self) -> Art | None:
        """The one that was last chosen or selected, or else the largest."""
        arts, selection = self.arts, self.editor.selection[:1]
        if self._selection != (keys := [self.editor.index.keys.get(each) for each in selection]):
            self._selection = keys
            for record in (each for one in selection for each in one.self_and_ancestors()):
                if art := next((each for each in arts if each.makes(record)), None):
                    self.choose(art)
                    break
        return self._current()

    def _current(self) -> Art | None:
        if (at := self._chosen.get(self.editor.game.scene, len(self._arts))) < len(self._arts):
            return self._arts[at]
        return max(self._arts, key=lambda art: sum(map(len, art.text.rows)), default=None)

    def choose(self, art: Art) -> None:
        self._chosen[self.editor.game.scene] = self._arts.index(art)
        self._check_ink()

    def _check_ink(self) -> None:
        """If the art cannot have this ink, takes the first of its legend."""
        if art := self._current():
            try:
                if self.ink.meaning and art.identity(self.ink.meaning):
                    return
            except Invalid:
                pass
            self.ink = next((Ink(meaning, symbol) for symbol, meaning in art.legend.items()), Ink())

    def flip(self, axis: str) -> None:
        if self.ink.meaning:
            self.ink = Ink(flipped(self.ink.meaning, axis))
