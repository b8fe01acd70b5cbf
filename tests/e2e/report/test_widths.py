"""--column-widths."""
import pytest
from support.harness import perf, singe
from support.listing import Hit, Recording


@pytest.mark.parametrize("widths", ["10,5,6,12", "3,0,3", "0,0,0,6"])
def test_as_perf_draws_them(family, widths):
    def table(tool):
        options = ("--stdio", "-i", family, "-d", "family,other", "-w", widths)
        lines = tool("report", *options).stdout.splitlines()
        return sorted(line.rstrip() for line in lines if "%" in line)

    ours, theirs = table(singe), table(perf)
    assert ours and [row.split() for row in ours] == [row.split() for row in theirs]


@pytest.mark.parametrize(
    "width, cell",
    [(1, "a|"), (2, "a |"), (3, "a界|"), (6, "a界   |"), (7, "a界\\x1b|"), (9, "a界\\x1bz |")],
)
def test_a_name_is_cut_between_characters(width, cell):
    Recording().map(4096, 4096, 0, "/a界\x1bz").sample([Hit(4096)]).save()
    row = singe("report", "-q", "-F", "dso,overhead", "-w", f"{width},10").stdout.splitlines()[0]
    assert row == "  " + cell.replace("|", "     100.00%")


@pytest.mark.parametrize(
    "options", ["-w x", "-w ,", "-w 4097", "-w 5 -H", "-w 5 -t ,", "-w 5 --format json"]
)
def test_refusals(options):
    said = singe("report", *options.split(), status=2).stderr
    assert "-w: " in said or "--column-widths" in said
