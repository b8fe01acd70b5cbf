import pytest
from support.harness import build, record


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("script")


@pytest.fixture(scope="package")
def nested(folder):
    return build(folder / "nested", "nested.c")


@pytest.fixture(scope="package")
def family(folder):
    """Three tasks, with most of the fields that a software event can have."""
    program = build(folder / "family", "family.c", flags=("-O2", "-g", "-pthread"))
    options = "-e cpu-clock:u -F 2000 -d -W --sample-cpu --switch-events --user-regs -I"
    return record(folder / "family.data", program, options=options.split())


@pytest.fixture(scope="package")
def stacks(folder, nested):
    options = "-e cpu-clock:u -F 2000 --call-graph dwarf".split()
    return record(folder / "stacks.data", nested, options=options)
