import pytest
from support.harness import build, record

TIMER = ("-e", "cpu-clock:u", "-c", "250000", "--sample-cpu")


@pytest.fixture(scope="session")
def family_program(tmp_path_factory):
    output = tmp_path_factory.mktemp("family") / "family"
    return build(output, "family.c", flags=("-O2", "-g", "-pthread"))


@pytest.fixture(scope="session")
def family(family_program):
    return record(family_program.with_name("timer.data"), family_program, options=TIMER)


@pytest.fixture(scope="session")
def grouped(family_program):
    options = ("-e", "{cpu-clock/period=250000/,page-faults/period=1/}:u")
    return record(family_program.with_name("group.data"), family_program, options=options)


@pytest.fixture(scope="session")
def ungrouped(family_program):
    options = ("-e", "cpu-clock/period=250000/u,page-faults/period=1/u")
    return record(family_program.with_name("two.data"), family_program, options=options)
