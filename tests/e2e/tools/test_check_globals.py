"""The check for mutable globals finds each kind, and lets constants pass."""
from pathlib import Path

import pytest
from support.harness import ROOT, build, run


def check(source, status):
    Path("unit.c").write_text(source)
    build("unit.o", Path("unit.c").resolve(), flags=["-c", "-fPIC"])
    return run(ROOT / "tools" / "check-globals", "unit.o", status=status).stderr


def test_constants_pass():
    assert check('const int one = 1; const char *const names[] = {"a"};', status=0) == ""


@pytest.mark.parametrize(
    "source",
    [
        "int state;",
        "int state = 1;",
        "_Thread_local int state;",
        'const char *state[] = {"a"};',
        "int next(void) { static int state; return state++; }",
    ],
)
def test_mutable_state_fails(source):
    assert "unit.o:state" in check(source, status=1)
