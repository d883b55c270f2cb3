"""Measures environment steps a second from Python, under first-fit, whose time is included."""

import argparse
import itertools
import time
from collections.abc import Iterator
from typing import Any

import gymnasium

import vmsched  # noqa: F401  # it registers the ids


def play_one(env: Any) -> Iterator[int]:
    """Yields the number of steps made, after each few."""
    _, info = env.reset(seed=1)
    while True:
        for _ in range(100):
            _, _, terminated, truncated, info = env.step(info["action_mask"].argmax())
            if terminated or truncated:
                _, info = env.reset()
        yield 100


def play_vector(envs: Any) -> Iterator[int]:
    _, info = envs.reset(seed=1)
    while True:
        info = envs.step(info["action_mask"].argmax(axis=1))[-1]
        yield envs.num_envs


def rate(steps: Iterator[int], seconds: float) -> float:
    next(steps)
    began = time.perf_counter()
    made = sum(itertools.takewhile(lambda _: time.perf_counter() - began < seconds, steps))
    return made / (time.perf_counter() - began)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--id", default="vmsched/Fading-v0")
    parser.add_argument("--trace", help="a CSV file of requests (default: synthetic)")
    parser.add_argument("--envs", type=int, nargs="+", default=[1, 64, 1024])
    parser.add_argument("--seconds", type=float, default=3)
    arguments = parser.parse_args()
    for observation, envs in itertools.product(["raw", "features"], arguments.envs):
        settings = {"observation": observation, "trace": arguments.trace}
        env = (
            gymnasium.make(arguments.id, **settings)
            if envs == 1
            else gymnasium.make_vec(arguments.id, envs, **settings)
        )
        steps = play_one(env) if envs == 1 else play_vector(env)
        print(f"{observation:8} {envs:>6,} environments {rate(steps, arguments.seconds):>12,.0f} steps/s", flush=True)
        env.close()
