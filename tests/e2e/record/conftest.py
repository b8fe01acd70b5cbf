import pytest

from support.harness import build, need_recording


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    need_recording()
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture(scope="session")
def spin(tmp_path_factory):
    flags = ("-O1", "-g", "-fno-omit-frame-pointer")
    return build(tmp_path_factory.mktemp("spin") / "spin", "spin.c", flags=flags)
