import re
from pathlib import Path
from typing import Any


def test_the_manuals_examples_run() -> None:
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    names: dict[str, Any] = {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        shorter = example.replace("100_000", "0").replace("beside=", "episodes=10, beside=")
        exec(shorter, names)
    assert names["frame"].index.tolist() == ["bound", "first-fit", "pack-balance", "most_free_cores"]
