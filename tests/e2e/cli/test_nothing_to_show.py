"""A command that has nothing to show, or nothing to read, says why and what to do."""
import pytest
from support.harness import build, singe
from support.listing import Hit, Recording, functions, generate


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("spin") / "spin", "spin.c")


@pytest.fixture
def halves(program):
    spans = functions(program)
    return generate(program, [Hit(spans["outer"].start), Hit(spans["middle"].start)])


@pytest.mark.parametrize("command, status", [("report", 0), ("annotate", 1)])
def test_no_samples(command, status):
    Recording().save()
    assert "perf.data has no samples" in singe(command, status=status).stderr


@pytest.mark.parametrize("command, status", [("report", 0), ("annotate", 1)])
@pytest.mark.parametrize("option", ["-c", "-d", "-S"])
def test_filters_keep_nothing(halves, command, status, option):
    said = singe(command, option, "other", status=status).stderr
    assert "no sample passes the filters (2 recorded)" in said


@pytest.mark.parametrize("command", ["report", "annotate"])
def test_nothing_reaches_the_limit(halves, command):
    assert singe(command, "--percent-limit", 50).stderr == ""
    assert "reaches --percent-limit 51" in singe(command, "--percent-limit", 51).stderr


def test_samples_without_a_cpu(halves):
    assert "--sample-cpu" in singe("report", "-s", "cpu").stderr


@pytest.mark.parametrize("command", ["report", "annotate"])
def test_a_recording_in_place_of_a_function(halves, command):
    Recording().save("other.data")
    assert "name it with -i" in singe(command, "other.data", status=2).stderr
    build("outer", "spin.c")  # A program often has the name of one of its functions.
    assert singe(command, "outer").stdout


def test_a_default_input_that_fails_says_how_to_choose():
    assert "run 'singe record' first" in singe("report", status=1).stderr
    assert "record -o -" in singe("report", input="a program's output", status=1).stderr
    assert singe("report", "-i", "lost", status=1).stderr.endswith("No such file or directory\n")
