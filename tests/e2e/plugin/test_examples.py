"""The plugins that come with singe, found by their bare names."""
import pytest
from support.harness import PROGRAMS, singe
from support.plugins import dlfilter


def lines(recording, *options):
    return singe("script", "-i", recording, *options).stdout.splitlines()


def test_by_source(flat):
    source = (PROGRAMS / "dlfilter_target.c").read_text().splitlines()
    spin = source.index("    SPIN // weak") + 1
    whole = dlfilter(
        "by-source.so", "absent.c", f"programs/dlfilter_target.c:{spin - 1}-{spin + 1}"
    )
    assert lines(flat, *whole) == lines(flat, "-S", "weak_spin") != []
    assert lines(flat, *dlfilter("by-source.so", f"target.c:{spin + 2}")) == []


def test_called_from(rich):
    def stacks(*options):
        text = "\n".join(lines(rich, "-F", "time,ip,sym", "--ns", *options))
        return [stack.strip() for stack in text.split("\n\n")]

    expected = [stack for stack in stacks() if "second_caller" in stack]
    assert stacks(*dlfilter("called-from.so", "second_*")) == expected
    assert 10 < len(expected) < len(stacks())


def test_gaps(flat):
    times = [float(line.strip(" :")) for line in lines(flat, "-F", "time", "--ns")]
    gaps = [1000 * (after - before) for before, after in zip(times, times[1:])]
    found = [float(line.split()[0]) for line in lines(flat, *dlfilter("gaps.so", 90))]
    assert found and found == pytest.approx([gap for gap in gaps if gap >= 90], abs=0.002)


@pytest.mark.parametrize(
    "plugin, advice",
    [
        (["by-source.so"], "--dlarg"),
        (["by-source.so", "a.c", "b.c:9-2"], "PART:FIRST-LAST"),
        (["called-from.so"], "--dlarg"),
        (["called-from.so", "main"], "record with -g"),
        (["gaps.so", "soon"], "milliseconds"),
    ],
)
def test_misuse_is_explained(flat, plugin, advice):
    assert advice in singe("report", "-i", flat, *dlfilter(*plugin), status=1).stderr
