"""Trains a Pong player in under a minute, by the cross-entropy method.

The player is a weighted sum of what it observes. Each generation tries random weights, and the
next one is drawn from around the best. It needs: pip install 'foldlight-engine[gym]'
"""

from pathlib import Path

import numpy as np

import engine.gym

PONG = Path(__file__).parents[1] / "pong.xml"
STAY, UP, DOWN = 0, 1, 2
STEPS_PER_SECOND = 15


def linear_player(weights):
    def act(observation):
        pull = weights @ observation
        return STAY if abs(pull) < 0.1 else DOWN if pull > 0 else UP

    return act


def lead_after(env, act, seconds, seed):
    """The player's points less the computer's."""
    observation, _ = env.reset(seed=seed)
    lead = 0
    for _ in range(seconds * STEPS_PER_SECOND):
        observation, reward, is_over, is_cut_short, _ = env.step(act(observation))
        lead += reward
        if is_over or is_cut_short:
            break
    return lead


def seconds_until_miss(env, act, seed, limit=15):
    """This tells weak players apart sooner than the score does."""
    observation, _ = env.reset(seed=seed)
    for step in range(limit * STEPS_PER_SECOND):
        observation, reward, *_ = env.step(act(observation))
        if reward < 0:
            return step / STEPS_PER_SECOND
    return limit


def train(env, generations=3, population=30, survivors=5):
    random = np.random.default_rng(0)
    mean, spread = np.zeros(env.observation_space.shape), np.ones(env.observation_space.shape)
    for generation in range(generations):
        tried = random.normal(mean, spread, (population, len(mean)))
        seeds = 2 * generation, 2 * generation + 1
        times = [
            np.mean([seconds_until_miss(env, linear_player(weights), seed) for seed in seeds])
            for weights in tried
        ]
        best = tried[np.argsort(times, kind="stable")[-survivors:]]
        mean, spread = best.mean(axis=0), best.std(axis=0) + 0.03
        print(f"Generation {generation + 1} lasts {np.mean(times):.1f} s before it misses")
    return linear_player(mean)


if __name__ == "__main__":
    env = engine.gym.make(PONG)
    env.action_space.seed(0)
    players = {"Random": lambda _: env.action_space.sample(), "Trained": train(env)}
    for name, act in players.items():
        leads = [round(lead_after(env, act, 60, seed)) for seed in range(100, 105)]
        print(f"{name} play leads by {leads} after a minute, in five new matches")
