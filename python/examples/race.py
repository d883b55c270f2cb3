"""Times masked_ppo.py and ``vmsched train -agent ppo`` to a number of allocations in fading.

Both learners slow down towards the end of a run, so each trains from scratch on twice as many steps until its
policy reaches the target on the test episodes. The time is that of this last run. For vmsched it covers the
whole command, with its validations and its closing table. For PyTorch it leaves out imports and evaluation.
"""

import argparse
import functools
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable

import masked_ppo

Run = Callable[[int, int], tuple[float, float]]  # from steps and a seed to seconds and allocations


def run_pytorch(trace: str, episodes: str | None, steps: int, seed: int) -> tuple[float, float]:
    began = time.perf_counter()
    agent = masked_ppo.train(steps, seed, trace=trace)
    seconds = time.perf_counter() - began
    return seconds, masked_ppo.score(agent, trace=trace, episodes=episodes)["ppo"]["allocations"]


def run_vmsched(trace: str, episodes: str | None, steps: int, seed: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as out:
        command = [os.environ.get("VMSCHED", "vmsched"), "train", "-config=fading", "-agent=ppo", "-format=json"]
        command += [f"-trace={trace}", f"-seed={seed}", f"-set=train.steps={steps}", f"-out={out}"]
        command += [f"-set=eval.file={episodes}"] if episodes else []
        began = time.perf_counter()
        finished = subprocess.run(command, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - began
    if finished.returncode:
        raise SystemExit(finished.stderr)
    trained = json.loads(finished.stdout)["rows"][-1]  # after the bound and the rules
    return seconds, trained["allocations"]


def time_to(target: float, name: str, run: Run, seed: int, most_steps: int) -> float:
    steps = 1 << 15
    while steps <= most_steps:
        seconds, allocations = run(steps, seed)
        print(f"{name:8} seed {seed}  {steps:>10,} steps  {seconds:7.2f} s  {allocations:.3f} allocations", flush=True)
        if allocations >= target:
            return seconds
        steps *= 2
    return float("inf")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trace", required=True, help="the Huawei trace, which the default target is meant for")
    parser.add_argument("--episodes", help="a CSV file of episodes (default: the test split)")
    parser.add_argument("--target", type=float, default=177)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--most-steps", type=int, default=1 << 24)
    arguments = parser.parse_args()
    for name, learner in {"vmsched": run_vmsched, "PyTorch": run_pytorch}.items():
        run = functools.partial(learner, arguments.trace, arguments.episodes)
        times = [
            time_to(arguments.target, name, run, seed + 1, arguments.most_steps) for seed in range(arguments.seeds)
        ]
        print(f"{name} reaches {arguments.target:g} in a median of {statistics.median(times):.2f} s\n")
