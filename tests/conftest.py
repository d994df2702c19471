import os

import pytest
from hypothesis import settings

# Also for the kernels that nbval starts: no stored runs, and only the embedded images.
for name in ("LAZYFEAT_SCHEDULER", "LAZYFEAT_DEVICE"):
    os.environ.pop(name, None)
os.environ.update(LAZYFEAT_CACHE="off", LAZYFEAT_DATA="off")
# pytest already fills the cores, and each further worker would import torch again.
os.environ["LAZYFEAT_WORKERS"] = "1"

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("LAZYFEAT_CACHE", str(tmp_path / "store"))
    return tmp_path / "store" / "runs"
