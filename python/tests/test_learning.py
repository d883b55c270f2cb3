import os
import subprocess
from pathlib import Path
from typing import Any

import gymnasium
import masked_ppo
import numpy as np
import race
import stable_baselines3
import torch
from common import make
from stable_baselines3.common import env_checker

import vmsched

torch.set_num_threads(1)


def test_stable_baselines_trains_and_is_scored() -> None:
    env = make(illegal="nearest")
    env_checker.check_env(env)
    scaled: Any = gymnasium.wrappers.RescaleObservation(env, np.float32(0), np.float32(1))
    model = stable_baselines3.PPO("MlpPolicy", scaled, n_steps=512, n_epochs=2, seed=0)
    before = model.policy.parameters_to_vector()
    model.learn(1024)
    assert (model.policy.parameters_to_vector() != before).any()
    assert np.mean([episode["r"] for episode in model.ep_info_buffer]) > 50

    def policy(observations: Any, _: Any) -> Any:
        return model.predict(observations / env.observation_space.high, deterministic=True)[0]

    report = vmsched.evaluate(policy, beside="best-fit", episodes=4, batched=True, illegal="nearest")
    assert 50 < report["policy"]["allocations"] <= report["bound"]["allocations"]


def test_the_example_beats_best_fit() -> None:
    report = masked_ppo.score(masked_ppo.train(steps=200_000, seed=1), episodes=200)
    assert report["ppo"]["allocations"] > report["best-fit"]["allocations"]


def test_the_race_reads_a_run_too_short_to_learn(tmp_path: Path) -> None:
    trace = str(tmp_path / "trace.csv")
    subprocess.run([os.environ["VMSCHED"], "trace", "synth", "-vms=20000", f"-out={trace}"], check=True)
    _, allocations = race.run_vmsched(trace, None, steps=1, seed=2)
    assert allocations > 100
