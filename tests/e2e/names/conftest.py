import pytest
from support.harness import need


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """Equal programs have equal build ids, so no test may see what another has cached."""
    need("llvm-nm")
    monkeypatch.setenv("PERF_BUILDID_DIR", str(tmp_path / "cache"))
