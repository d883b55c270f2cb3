import csv
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import pytest
from common import IDS, first_fit, make, make_vec, run_eval
from gymnasium.utils.env_checker import check_env

import vmsched


def play(env: Any, policy: Any = first_fit, **options: Any) -> tuple[float, dict[str, Any]]:
    """Returns an episode's return and its last info."""
    observation, info = env.reset(seed=1, options=options)
    total, over = 0.0, False
    while not over:
        observation, reward, terminated, truncated, info = env.step(policy(observation, info["action_mask"]))
        assert env.observation_space.contains(observation)
        assert env.action_masks() is info["action_mask"]
        total, over = total + reward, terminated or truncated
    return total, info


@pytest.mark.parametrize("observation", ["raw", "features"])
@pytest.mark.parametrize("name", IDS)
def test_every_scenario_passes_the_checker_and_plays_to_its_end(name: str, observation: str) -> None:
    with make(name, observation=observation) as env:
        check_env(env)
        assert play(env, lambda *_: env.action_space.sample())[1]["allocations"] > 0


@pytest.mark.parametrize(
    ("name", "settings"),
    [(name, {}) for name in IDS if "Fleet" not in name]
    + [("vmsched/Fleet-v0", {"eval.past": past, "env_args.requests": 300}) for past in [None, "best-fit"]],
)
def test_the_last_info_is_evals_row(name: str, settings: dict[str, Any], tmp_path: Path) -> None:
    (tmp_path / "starts.csv").write_text("start\n70\n")
    files = [f"-episodes={tmp_path / 'starts.csv'}", f"-per-episode={tmp_path / 'out.csv'}"]
    run_eval(name, settings, "-policy=first-fit", *files)
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    with make(name, **settings) as env:

        def as_the_rule(observation: Any, mask: Any) -> Any:  # in a fleet, it tries the PMs that are on first
            on = vmsched.unpack(env.observation_space, observation)["on"].repeat(2) if "Fleet" in name else 0
            return np.argmax(mask * (1 + on))

        info = play(env, as_the_rule, start=70)[1]
    assert info.keys() - {"action_mask"} == row.keys() - {"policy"}
    for key, value in info.items():
        if isinstance(value, bool | str):
            assert str(value).lower() == row[key].lower(), key
        elif key != "action_mask":
            assert value == pytest.approx(float(row[key] or "nan"), nan_ok=True), key


def test_by_default_the_return_of_fading_is_its_allocations() -> None:
    with make() as env:
        total, info = play(env)
    assert total == info["allocations"]


def test_a_raw_observation_is_in_cores_and_gb(tmp_path: Path) -> None:
    (tmp_path / "a trace.csv").write_text("cpu,mem,at,lt\n4,8,0,9\n16,64,1,\n40,1,2,\n")
    with make(trace=tmp_path / "a trace.csv", N=1, reward="cpu") as env:
        env.reset(options={"start": 0})
        observation, reward, terminated, _, info = env.step(1)
        parts = {name: part.tolist() for name, part in vmsched.unpack(env.observation_space, observation).items()}
        assert parts == {"free": [[40, 90], [36, 82]], "request": [8, 32], "split": 1}
        assert (reward, terminated, info["action_mask"].tolist()) == (4, False, [True, False])

        observation, reward, terminated, truncated, info = env.step(0)
        assert observation.tolist() == [32, 58, 28, 50, 40, 1, 0]
        assert (reward, terminated, truncated, info["allocations"]) == (16, True, False, 2)
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(0)


def test_features_offer_one_of_the_actions_that_come_to_the_same() -> None:
    with make(observation="features") as env:
        observation, info = env.reset(options={"start": 0})
        assert np.flatnonzero(info["action_mask"]).tolist() == [0]
        assert observation.any(axis=1).tolist() == info["action_mask"].tolist()
        observation, *_, info = env.step(6)  # legal, though not offered
        assert info["action_mask"][[0, 6]].all()
        assert (observation[0] != observation[6]).any()
    with make(observation="features", agent={"probes": 1}) as fewer:
        assert fewer.observation_space.shape[1] < observation.shape[1]


@pytest.mark.parametrize("observation", ["raw", "features"])
def test_an_action_can_name_a_card(observation: str, tmp_path: Path) -> None:
    (tmp_path / "pods.csv").write_text("cpu,mem,num_gpu,gpu_milli\n" + "1,1,1,400\n" * 3 + "1,1,1,1000\n")
    cluster = {"groups": [{"count": 1, "cpu": 8, "mem": 8, "gpu": 2}]}
    settings = {"trace": {"path": tmp_path / "pods.csv", "inflate": 0}, "cluster_args": cluster}
    with make("vmsched/GpuPacking-v0", cards=True, observation=observation, **settings) as env:
        env.reset(options={"start": 0})
        env.step(1)
        assert env.step(1)[-1]["action_mask"].tolist() == [True, False]
        assert env.step(0)[-1]["gpu_allocated"] == pytest.approx(60)


def test_a_fleet_that_outgrows_its_spaces_says_so() -> None:
    with make("vmsched/Fleet-v0", max_pms=1) as env, pytest.raises(vmsched.VmschedError, match="raise max_pms"):
        play(env)


def test_a_fleet_spends_its_moves() -> None:
    with make("vmsched/Fleet-v0", env_args={"moves": 0.5}) as env:
        assert play(env, lambda _, mask: np.flatnonzero(mask)[-1], start=0)[1]["moves"] > 0


def test_training_stays_in_its_split_and_is_truncated_at_its_end() -> None:
    envs = make_vec(64, trace={"vms": 1000})
    _, info = envs.reset(seed=0)
    cut = 0
    for _ in range(200):
        _, _, _, truncated, info = envs.step(first_fit(None, info["action_mask"]))
        if "final_info" in info:
            final = info["final_info"]
            assert (final["start"] + final["allocations"] <= 450).all()
            assert final["truncated"][truncated].all()
            cut += final["action_mask"][truncated].any(axis=1).sum()
    assert cut > 0


@pytest.mark.parametrize("observation", ["raw", "features"])
def test_a_vector_plays_as_single_environments_do(observation: str) -> None:
    starts = np.arange(130) * 50
    envs, env = make_vec(len(starts), observation=observation), make(observation=observation)
    for i in [0, 129]:
        observations, infos = envs.reset(options={"start": starts})
        single, info = env.reset(options={"start": starts[i]})
        terminated = False
        while not terminated:
            assert (observations[i] == single).all()
            observations, rewards, endings, _, infos = envs.step(first_fit(None, envs.action_masks()))
            single, reward, terminated, _, info = env.step(first_fit(None, info["action_mask"]))
            assert (rewards[i], endings[i]) == (reward, terminated)
        assert (infos["final_obs"][i] == single).all()
        assert (infos["_final_obs"] == endings).all()
        assert envs.observation_space.contains(observations)
        np.testing.assert_equal({key: infos["final_info"][key][i] for key in info}, info)


def test_a_seed_repeats_a_run_and_arrays_can_be_kept() -> None:
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(make_vec(70))

    def run(seed: int) -> Any:
        envs.action_space.seed(0)
        return np.stack([envs.reset(seed=seed)[0]] + [envs.step(envs.action_space.sample())[0] for _ in range(300)])

    first = run(1)
    assert (first[0] != first[1]).any()
    assert (first == run(1)).all()
    assert (first != run(2)).any()
    assert np.mean(envs.return_queue) > 50


@pytest.mark.parametrize("action", [1, 10, -1, 2**32, 2**70, 0.0, None])
def test_an_illegal_action_raises_and_changes_nothing(action: Any) -> None:
    with make(double_thr=0) as env:  # every VM is split
        env.reset(seed=0)
        expected = env.step(0)[0]
        env.reset(seed=0)
        with pytest.raises(vmsched.IllegalActionError):
            env.step(action)
        assert (env.step(0)[0] == expected).all()


def test_one_illegal_action_stops_a_whole_vector() -> None:
    envs, legal = make_vec(100, double_thr=0), np.zeros(100, int)
    with pytest.raises(vmsched.VmschedError, match="reset"):
        envs.step(legal)
    envs.reset(seed=0)
    expected = envs.step(legal)[0]
    envs.reset(seed=0)
    with pytest.raises(vmsched.IllegalActionError, match="environment 99: illegal action 3"):
        envs.step([0] * 99 + [3])
    with pytest.raises(vmsched.IllegalActionError, match="100 whole numbers"):
        envs.step(legal[1:])
    assert (envs.step(legal)[0] == expected).all()


def test_the_nearest_legal_action_can_stand_in() -> None:
    with make(double_thr=0, illegal="nearest") as env:
        env.reset(seed=0)
        free = vmsched.unpack(env.observation_space, env.step(3)[0])["free"]
        assert np.flatnonzero(free[:, 0] < 40).tolist() == [2, 3]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cluster_arg": {"N": 3}}, "did you mean cluster_args"),
        ({"reward": "riks"}, "did you mean risk"),
        ({"observation": "feature"}, "did you mean features"),
        ({"split": "tset"}, "did you mean test"),
        ({"max_pms": 9}, "a cluster that grows"),
        ({"trace": "absent.csv"}, "absent.csv"),
        ({"observation": "features", "agent": {"network": "flat"}}, "shared network"),
    ],
)
def test_a_bad_setting_is_named(settings: dict[str, Any], message: str) -> None:
    with pytest.raises(vmsched.VmschedError, match=message):
        make(**settings)


def test_a_bad_start_is_named() -> None:
    with make() as env:
        with pytest.raises(vmsched.VmschedError, match="0 to 19999"):
            env.reset(options={"start": 20_000})
        with pytest.raises(ValueError, match="strat"):
            env.reset(options={"strat": 1})


def test_warnings_about_a_trace_reach_python(tmp_path: Path) -> None:
    (tmp_path / "t.csv").write_text("cpu,mem,at,lt\n1,1,5,9\n1,1,1,\n1,1,9,\n")
    with pytest.warns(UserWarning, match="sorted by time"):
        make(trace=tmp_path / "t.csv").close()
