"""Any game with a `<gym>` element, as a Gymnasium environment."""

import itertools
from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.app.game import Game
from engine.app.loading import compile_game
from engine.errors import GameError, Invalid, Problem, unknown
from engine.features.input.gym import PIXELS, Gym
from engine.schema.decorators import origin_of
from engine.schema.field_types import NO_CONTEXT

try:
    import gymnasium
    from gymnasium import spaces
except ModuleNotFoundError as error:
    error.msg += ". Install it with: pip install 'foldlight-engine[gym]'"
    raise

ID = "Foldlight-v0"
MAX_DISCRETE_ACTIONS = 10_000
_FLOAT_LIMIT = float(np.finfo(np.float32).max)


class GameEnv(gymnasium.Env[NDArray[Any], Any]):
    """`name` chooses among several `<gym>` elements, and `pixels` replaces its observation."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 60}  # noqa: RUF012

    def __init__(
        self,
        game: str | PathLike[str],
        name: str | None = None,
        pixels: tuple[int, int] | None = None,
        variables: dict[str, Any] | None = None,
        render_mode: str | None = None,
    ) -> None:
        program = compile_game(game)
        declared: dict[str, Gym] = program.declared[Gym]
        if not declared:
            raise Invalid(f"{game} has no <gym>, which says what an agent does and sees.")
        if name is not None and name not in declared:
            raise unknown("<gym>", name, declared)
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise unknown("render mode", str(render_mode), self.metadata["render_modes"])
        self.settings = settings = declared[name or next(iter(declared))]
        self.game = Game(program, scene=settings.scene, variables=variables)
        self.pixels = settings.pixels if pixels is None else PIXELS.accept(pixels, NO_CONTEXT)
        self.render_mode = render_mode
        self.metadata = self.metadata | {"render_fps": program.settings.rate / settings.ticks}
        self._last_values: dict[str, Any] = {}  # of the expressions, by attribute
        self._has_ended = False

        self.actions = [] if settings.continuous else self._discrete_actions()
        self.action_space = (
            spaces.Box(-1, 1, (len(settings.axes) + len(settings.controls),))
            if settings.continuous
            else spaces.Discrete(len(self.actions))
        )
        # Nothing is drawn yet: a vector environment forks after this, and OpenGL cannot.
        self.observation_space = (
            spaces.Box(0, 255, (self.pixels[1], self.pixels[0], 3), np.uint8)
            if self.pixels
            else spaces.Box(-_FLOAT_LIMIT, _FLOAT_LIMIT, self._numbers().shape)
        )

    def _discrete_actions(self) -> list[tuple[int, ...]]:
        """Each gives the axes' values and then the controls'. The first does nothing."""
        settings = self.settings
        if 3 ** len(settings.axes) * 2 ** len(settings.controls) > MAX_DISCRETE_ACTIONS:
            message = f"These axes and controls combine into over {MAX_DISCRETE_ACTIONS:,} actions."
            raise self._error("controls", f'{message} Write continuous="true".')
        choices = [(0, -1, 1)] * len(settings.axes) + [(0, 1)] * len(settings.controls)
        return list(itertools.product(*choices))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        super().reset(seed=seed)
        self.game.reset(int(self.np_random.integers(2**32)) if seed is None else seed)
        self._has_ended = False
        self._evaluate("score")
        return self._observe(), {}

    def step(self, action: Any) -> tuple[NDArray[Any], float, bool, bool, dict[str, Any]]:
        game, settings = self.game, self.settings
        values = iter(self._input_values(action))
        for axis in settings.axes:
            game.set_axis(axis, next(values))
        for control in settings.controls:
            (game.press if next(values) > 0 else game.release)(control)
        for _ in range(settings.ticks):
            game.step()
            self._has_ended = game.finished or bool(self._evaluate("end"))
            if self._has_ended:
                break
        score_before = self._last_values.get("score", 0)
        reward = self._evaluate("score") - score_before + self._evaluate("reward")
        is_cut_short = bool(settings.seconds and game.tick >= settings.seconds / game.dt - 1e-6)
        return self._observe(), float(reward), self._has_ended, is_cut_short, {}

    def render(self) -> Any:
        return self._picture(self.game.size) if self.render_mode else None

    def _input_values(self, action: Any) -> Sequence[float]:
        if self.settings.continuous:
            if np.shape(action) == self.action_space.shape:
                return np.clip(action, -1, 1).tolist()  # type: ignore[no-any-return]
        elif action in self.action_space:
            return self.actions[int(action)]
        raise Invalid(f"The action {action!r} is not in {self.action_space}.")

    def _evaluate(self, attribute: str) -> Any:
        """As an episode ends, an expression whose entity or scene is gone keeps its last value."""
        if (expression := getattr(self.settings, attribute)) is None:
            return 0
        try:
            self._last_values[attribute] = self.game.eval(expression)
        except GameError as error:
            if not self._has_ended:
                raise self._error(attribute, str(error)) from error
        return self._last_values.get(attribute, 0)

    def _observe(self) -> NDArray[Any]:
        if self.pixels:
            return self._picture(self.pixels)
        numbers = self._numbers()
        if numbers.shape != (expected := self.observation_space.shape):
            message = f"The observation's shape must stay {expected}, and is now {numbers.shape}."
            raise self._error("observation", message)
        return numbers

    def _numbers(self) -> NDArray[np.float32]:
        observed = np.array(self._evaluate("observation"), object)
        if not all(isinstance(each, float | int) for each in observed.flat):
            raise self._error("observation", "An observation holds only numbers, true and false.")
        return observed.clip(-_FLOAT_LIMIT, _FLOAT_LIMIT).astype(np.float32)

    def _picture(self, size: tuple[int, int]) -> NDArray[np.uint8]:
        self.game.prepare(size, is_still=True)
        self.game.compositor.draw(1)
        return np.array(self.game.renderer.image())

    def _error(self, attribute: str, message: str) -> GameError:
        origin = origin_of(self.settings)
        return GameError(Problem(message, origin and origin.at(attribute)))


def make(game: str | PathLike[str], **options: Any) -> gymnasium.Env[NDArray[Any], Any]:
    """A `GameEnv` in Gymnasium's usual wrappers."""
    return gymnasium.make(ID, game=game, **options)


def make_vec(
    game: str | PathLike[str], count: int, **options: Any
) -> gymnasium.vector.VectorEnv[Any, Any, Any]:
    """Several copies of a game, stepped together. `options` go to `gymnasium.make_vec`."""
    return gymnasium.make_vec(ID, count, game=game, **options)


gymnasium.register(ID, "engine.gym:GameEnv")
