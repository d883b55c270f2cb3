import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def program(tmp_path_factory: pytest.TempPathFactory) -> str:
    """Builds vmsched, unless $VMSCHED names one."""
    if "VMSCHED" not in os.environ:
        path = tmp_path_factory.mktemp("bin") / "vmsched"
        subprocess.run(["go", "build", "-o", path, "./cmd/vmsched"], cwd=Path(__file__).parents[2], check=True)
        os.environ["VMSCHED"] = str(path)
    return os.environ["VMSCHED"]
