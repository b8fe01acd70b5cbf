import pytest
from support.harness import build, record
from support.plugins import build_plugin


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("plugin")


@pytest.fixture(scope="package")
def target(folder):
    return build(folder / "target", "dlfilter_target.c", flags=("-O0", "-g"))


@pytest.fixture(scope="package")
def flat(folder, target):
    return record(folder / "flat.data", target, options=("-e", "cpu-clock:u", "-c", "50000"))


@pytest.fixture(scope="package")
def rich(folder, target):
    """With call chains, data addresses, and a second event."""
    events = ("-e", "cpu-clock:u", "-e", "page-faults/period=1/u")
    return record(folder / "rich.data", target, options=(*events, "-g", "-d", "--sample-cpu"))


@pytest.fixture(scope="package")
def show(folder):
    return build_plugin(folder / "show.so", "dlfilter_show.c")


@pytest.fixture(scope="package")
def probe(folder):
    return build_plugin(folder / "probe.so", "dlfilter_probe.c")
