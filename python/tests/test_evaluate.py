from typing import Any

import numpy as np
import pytest
from common import IDS, first_fit, make, run_eval, small

import vmsched

FADING = "vmsched/Fading-v0"


@pytest.mark.parametrize("name", [name for name in IDS if "Fleet" not in name])
def test_a_python_rule_gets_the_row_of_the_built_in_one(name: str) -> None:
    rival: Any = {"beside": "pack-balance", "baseline": "pack-balance"}
    report = vmsched.evaluate(first_fit, name, episodes=40, batched=True, **rival, **small(name))
    table = run_eval(name, {"eval.episodes": 40}, "-policy=pack-balance", "-policy=first-fit", "-baseline=pack-balance")
    assert report.rows == [*table["rows"][:-1], table["rows"][-1] | {"policy": "first_fit"}]
    assert report.title == table["title"]


def test_a_fleet_is_scored_with_its_moves() -> None:
    name = "vmsched/Fleet-v0"
    settings: dict[str, Any] = small(name) | {"env_args.moves": 0.1}
    with make(name, **settings) as env:

        def best_fit(observation: Any, mask: Any) -> Any:
            parts = vmsched.unpack(env.observation_space, observation)
            free = parts["free"].astype(float) @ [1000, 1]
            if parts["split"]:
                free = free.reshape(-1, 2).sum(axis=1).repeat(2)
            return np.argmin(np.where(mask, free + 1e9 * (1 - parts["on"].repeat(2)), np.inf))

        report = vmsched.evaluate(best_fit, name, beside="best-fit", **settings)
    assert report["best_fit"] == report["best-fit"] | {"policy": "best_fit"}
    assert report["best_fit"]["moves"] > 0


def test_a_report_is_ready_for_pandas_and_repeats() -> None:
    def run() -> vmsched.Report:
        random = np.random.default_rng(0)
        policies: Any = {"first": first_fit, "any": lambda _, mask: random.choice(np.flatnonzero(mask))}
        return vmsched.evaluate(policies, FADING, beside=["first-fit"], episodes=30, **small(FADING))

    report = run()
    frame = report.to_pandas()
    assert frame.index.tolist() == ["bound", "first-fit", "first", "any"]
    assert frame.loc["any", "allocations"] < frame.loc["first", "allocations"] == report["first-fit"]["allocations"]
    assert len(report.episodes) == 3 * 30
    assert "[95%]" in str(report)
    assert r"\begin{tabular}" in report.format("latex")
    assert run().episodes == report.episodes


def test_a_policy_that_fails_is_blamed() -> None:
    with pytest.raises(vmsched.IllegalActionError, match="mine: illegal action 0"):
        vmsched.evaluate({"mine": lambda *_: 0}, **small(FADING))
    with pytest.raises(ZeroDivisionError):
        vmsched.evaluate(lambda *_: 1 // 0, **small(FADING))
    with pytest.raises(vmsched.VmschedError, match="1 actions for"):
        vmsched.evaluate(lambda *_: [0], batched=True, **small(FADING))
