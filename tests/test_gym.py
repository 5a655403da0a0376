import runpy
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import PONG, ROOT

import engine
import engine.gym

GAME = """<game size="200 100" background="black">
  <var name="speed" value="60"/>
  <axis name="walk" negative="left" positive="right"/><control name="fire" keys="space"/>
  <gym {}/>
  <scene name="title"/>
  <scene name="play">
    <var name="shots" value="0"/>
    <entity name="hero" x="50" y="25"><shape box="100 50" fill="red"/>
      <on event="tick"><set name="self.vx" to="axis('walk') * game.speed"/></on>
      <on when="self.x gt 59.5"><destroy/></on>
    </entity>
    <on event="press" control="fire"><add name="scene.shots" by="1"/><quit if="scene.shots == 3"/></on>
  </scene>
</game>"""


@pytest.fixture
def make(write):
    def make(attributes='observation="[hero.x]"', **options):
        gym = f'scene="play" axes="walk" controls="fire" {attributes}'
        env = engine.gym.make(write(GAME.format(gym)), **options)
        env.reset(seed=0)
        return env

    return make


@pytest.mark.parametrize("pixels", [None, (42, 30)])
@pytest.mark.parametrize("name", ["pong", "breakout"])
def test_the_bundled_environments_pass_the_checker(name, pixels):
    env = engine.gym.make(ROOT / f"games/{name}.xml", pixels=pixels, render_mode="rgb_array")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped)


def test_actions_hold_axes_and_controls(make):
    env = make('observation="[hero.x, scene.shots, held(\'fire\')]" ticks="2"')
    assert env.unwrapped.actions == [(0, 0), (0, 1), (-1, 0), (-1, 1), (1, 0), (1, 1)]
    seen = [env.step(action)[0].tolist() for action in (0, 5, 1, np.int64(2), 1)]
    assert seen == [[50, 0, 0], [52, 1, 1], [52, 1, 1], [50, 1, 0], [50, 2, 1]]
    with pytest.raises(engine.GameError, match=r"6 is not in Discrete\(6\)"):
        env.step(6)


def test_continuous_actions_and_variables(make):
    env = make('observation="[hero.x, scene.shots]" continuous="true"', variables={"speed": 120})
    assert env.step(np.array([0.25, 0.1]))[0].tolist() == [50.5, 1]
    assert env.step([-7, 0])[0].tolist() == [48.5, 1]


def test_the_reward_is_the_rise_in_score_plus_reward(make):
    env = make('observation="[hero.x]" score="hero.x * 10" reward="-1"')
    assert [env.step(action)[1] for action in (4, 0, 2)] == pytest.approx([9, -1, -11])
    env.step(4)
    env.reset()
    assert env.step(0)[1] == -1


def test_an_episode_can_end_with_the_death_of_what_it_observes(make):
    env = make('observation="[hero.x]" score="hero.x" end="not hero" ticks="4"')
    steps = [env.step(4) for _ in range(3)]
    assert [step[2] for step in steps] == [False, False, True]
    assert steps[-1][:2] == ([58], 0) and env.unwrapped.game.tick < 12
    assert env.reset()[0] == [50]


def test_quitting_terminates_and_seconds_truncate(make):
    env = make('observation="[hero.x]" seconds="0.1"')
    assert [env.step(n % 2)[2] for n in range(6)] == [False] * 5 + [True]
    env.reset()
    assert [env.step(0)[3] for _ in range(6)] == [False] * 5 + [True]


@pytest.mark.parametrize("size", [(20, 10), (16, 16), (8, 40)])
def test_pixels_show_the_whole_view_at_their_own_size(make, size):
    env = make(f'pixels="{size[0]} {size[1]}"')
    picture = env.step(0)[0]
    assert env.unwrapped.game.renderer.screen.size == size
    red = np.zeros(size[::-1], bool)
    red[: size[1] // 2, : size[0] // 2] = True
    assert np.array_equal(picture[..., 0] > 128, red) and not picture[..., 1:].any()


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ('observation="[heor.x]"', "Did you mean 'hero'"),
        ('observation="hero.x"', "This needs a list"),
        ('observation="[self.x]"', "self"),
        ('observation="[hero.x]" score="\'high\'"', "This needs a number"),
        ('observation="[hero.x]" pixels="8 8"', "one of 'observation' and 'pixels'"),
        ('observation="[hero]"', "only numbers"),
        ('observation="[[1], [2, 3]]"', "only numbers"),
        ('observation="range(tick + 1)"', r"must stay \(1,\), and is now \(2,\)"),
        ('observation="[hero.x]"', "hero"),
    ],
)
def test_mistakes_name_their_line(make, attributes, message):
    with pytest.raises(engine.GameError, match=rf"game\.xml:4: .*{message}"):
        env = make(attributes)
        for _ in range(20):
            env.step(4)


def test_a_game_needs_a_gym(load):
    load()
    with pytest.raises(engine.GameError, match="has no <gym>"):
        engine.gym.make("game.xml")


@pytest.mark.parametrize("pixels", [None, (24, 16)])
def test_vector_environments_agree_with_single_ones(pixels):
    def play(env, action, seed):
        env.reset(seed=seed)
        last = [env.step(action)[0] for _ in range(25)][-1]
        env.close()
        return last

    alone = [play(engine.gym.make(PONG, pixels=pixels), n + 1, 7 + n) for n in range(2)]
    assert not np.array_equal(*alone)
    for mode, options in (("sync", {}), ("async", {"context": "spawn"})):
        envs = engine.gym.make_vec(
            PONG, 2, pixels=pixels, vectorization_mode=mode, vector_kwargs=options
        )
        assert np.array_equal(play(envs, np.array([1, 2]), 7), alone)


def test_the_example_agent_learns_to_beat_random_play():
    example = runpy.run_path(ROOT / "games/examples/train_pong.py")
    env = gymnasium.make("engine.gym:Foldlight-v0", game=PONG)
    env.action_space.seed(0)
    trained = example["train"](env, generations=1)
    assert example["lead_after"](env, lambda _: env.action_space.sample(), 30, 100) <= -4
    assert example["lead_after"](env, trained, 30, 100) >= -1
