"""The views of data types, on a program whose page faults give exact counts."""
import platform
import re

import pytest
from support.harness import PROGRAMS, build, perf, record, run, singe, singe_json

FAULTS = ("-e", "page-faults:u", "-c", "1")
SOURCE = "typed_faults.c"
SKID_NOTE = "# Skid correction is on"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("types") / "faults", SOURCE)


@pytest.fixture(scope="module")
def faults(program):
    return record(program.with_suffix(".data"), program, options=FAULTS)


@pytest.fixture(scope="module")
def grouped(program):
    options = ("-e", "{page-faults:u,minor-faults:u,alignment-faults:u}", "-c", "1")
    return record(program.with_name("grouped.data"), program, options=options)


@pytest.fixture(scope="module")
def timed(tmp_path_factory):
    """A loop that stalls on an atomic addition, sampled by the timer and by page faults."""
    program = tmp_path_factory.mktemp("timed") / "sharing"
    build(program, "sharing.c", flags=("-O2", "-g", "-pthread"))
    options = ("-e", "cpu-clock:upp", "-e", "page-faults/period=1/u")
    return record(program.with_suffix(".data"), program, "padded", options=options)


def line_of(comment):
    lines = (PROGRAMS / SOURCE).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if comment in line)


def counts(path, keys, *members):
    """Samples by the values of `members`, for the program's own types."""
    rows = singe_json("report", "-i", path, "-s", keys)["tables"][0]["rows"]
    return {
        tuple(row[member] for member in members): row["samples"][0]
        for row in rows
        if row["type"] in ("struct order", "struct cell")
    }


def layout_of(path, name, *options):
    (layout,) = singe_json("annotate", "-i", path, f"--data-type={name}", *options)["types"]
    return layout


def test_type_key(faults):
    assert counts(faults, "type", "type", "type_size") == {
        ("struct order", 80): 720,
        ("struct cell", 65544): 40,
    }


def test_field_key(faults):
    assert counts(faults, "typeoff", "offset", "field") == {
        (0, "id"): 300,
        (16, "price.cents"): 250,
        (40, "items[].count"): 70,
        (72, "note"): 100,
        (65536, "used"): 40,
    }


def test_cache_line_key(faults):
    assert counts(faults, "typecln", "cache_line") == {(0,): 620, (1,): 100, (1024,): 40}


def test_variable_and_operation_keys(faults):
    assert counts(faults, "type,var,op", "variable", "op") == {
        ("order", "store"): 420,
        ("order", "load"): 200,
        ("last", "load"): 100,
        ("cells", "store"): 40,
    }


def test_keys_combine_with_those_of_code(faults):
    found = counts(faults, "typeoff,sym,srcline", "field", "symbol", "line")
    assert found["price.cents", "get_cents", line_of("Gets the cents")] == 200
    assert found["price.cents", "set_cents", line_of("Sets the cents")] == 50


def test_a_key_may_come_from_the_fields(faults):
    text = singe("report", "-q", "-i", faults, "-F", "sample,typecln", "-t", ";").stdout
    assert "620;struct order: cache-line 0\n" in text


def test_cells_are_spelled_as_the_reference_spells_them(faults):
    def rows(tool):
        keys = "type,typeoff,typecln,symoff"
        text = tool("report", "--stdio", "-q", "-i", faults, "-s", keys).stdout
        return [line.split() for line in text.splitlines() if re.search(r"et_(id|cents)\+", line)]

    assert len(rows(singe)) == 3
    assert rows(singe) == rows(perf)


def test_types_describe_the_sample_and_not_its_callers(program):
    path = record("stacks.data", program, options=(*FAULTS, "--call-graph", "dwarf,1024"))
    rows = singe_json("report", "-i", path, "-s", "type,sym")["tables"][0]["rows"]
    orders = {row["symbol"]: row for row in rows if row["type"] == "struct order"}
    assert set(orders) == {"set_id", "get_cents", "set_cents", "set_count", "get_note"}
    assert "overhead_children" not in orders["set_id"]
    assert [node["symbol"] for node in orders["set_id"]["call_graph"][:2]] == ["set_id", "main"]
    refusal = singe("report", "-i", path, "-F", "overhead_children,type", status=2).stderr
    assert "overhead_children" in refusal


def test_layout_counts_every_member(faults):
    def summary(field):
        counts = field["loads"]["samples"] + field["stores"]["samples"]
        return (field["depth"], field["name"], field["offset"], field["size"], *counts)

    assert [summary(field) for field in layout_of(faults, "order")["fields"]] == [
        (0, None, 0, 80, 300, 420),
        (1, "id", 0, 4, 0, 300),
        (1, "price", 8, 16, 200, 50),
        (2, "currency", 8, 1, 0, 0),
        (2, "cents", 16, 8, 200, 50),
        (1, None, 24, 8, 0, 0),
        (2, "number", 24, 8, 0, 0),
        (2, "weight", 24, 8, 0, 0),
        (1, "urgent", 32, 1, 0, 0),
        (1, "items", 36, 32, 0, 70),
        (2, "kind", 36, 4, 0, 0),
        (2, "count", 40, 4, 0, 70),
        (1, "note", 72, 8, 100, 0),
    ]


def test_layout_has_holes_and_lines(faults):
    layout = layout_of(faults, "struct order")
    holes = [(hole["offset"], hole["size"]) for hole in layout["holes"]]
    assert holes == [(4, 4), (9, 7), (33, 3), (68, 4)]
    cents = next(field for field in layout["fields"] if field["name"] == "cents")
    assert [(line["symbol"], line["line"], line["samples"]) for line in cents["lines"]] == [
        ("get_cents", line_of("Gets the cents"), [200]),
        ("set_cents", line_of("Sets the cents"), [50]),
    ]


def test_layout_as_text(faults, program):
    text = singe("annotate", "-i", faults, "--data-type=order").stdout
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert lines[0] == f"Annotate type: 'struct order' in {program} (720 samples):"
    assert lines[4:7] == [
        "41.67 0 0x4 int id; // stores 41.67",
        f"// {SOURCE}:{line_of('Sets the id')} in set_id: stores 41.67",
        "// hole of 4 bytes",
    ]
    boundary = lines.index("// ---- cache line 1, from 0x40 ----")
    assert lines[boundary + 1].startswith("13.89 0x48 0x8 long int note;")
    assert SOURCE not in singe("annotate", "-i", faults, "--data-type=order", "--no-source").stdout


def test_layout_keeps_the_references_columns(faults):
    def rows(tool):
        text = tool("annotate", "--stdio", "-n", "-i", faults, "--data-type=order").stdout
        found = re.findall(r"^.*(?:Samples.*field|\t(?:id|cents|note);)", text, re.M)
        assert len(found) == 4
        return found

    assert rows(singe) == rows(perf)


def test_overlapping_and_flexible_members(tmp_path):
    source = tmp_path / "packet.c"
    source.write_text(
        """#include <sys/mman.h>
        struct packet {
            union { long whole; struct { short low, high; } parts; };
            struct { int key, value; } tail[];
        };
        __attribute__((noinline)) void set(struct packet *a, struct packet *b, struct packet *c) {
            a->whole = 1, b->parts.high = 1, c->tail[5].value = 1;
        }
        #define FRESH mmap(0, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
        int main(void) { set(FRESH, FRESH, FRESH); }"""
    )
    path = record("packet.data", build(tmp_path / "packet", source), options=FAULTS)
    assert [
        (field["name"], *field["samples"]) for field in layout_of(path, "packet")["fields"]
    ] == [
        (None, 3),
        (None, 2),
        ("whole", 1),
        ("parts", 1),
        ("low", 0),
        ("high", 1),
        ("tail", 1),
        ("key", 0),
        ("value", 1),
    ]


def test_a_function_or_a_limit_narrows_the_types(faults):
    assert layout_of(faults, "order", "set_id")["samples"] == [300]
    types = singe_json("annotate", "-i", faults, "--data-type", "--percent-limit", "50")["types"]
    assert [layout["type"] for layout in types] == ["struct order"]


def test_a_type_without_samples_is_an_error(faults):
    message = singe("annotate", "-i", faults, "--data-type=ord", status=1).stderr
    assert "no type named 'ord' has samples" in message


@pytest.mark.parametrize(
    "options, expected",
    [
        ((), [["300", "300", "0"]]),
        (("--skip-empty",), [["300", "300"]]),
        (("--no-group",), [["300"], ["300"]]),
    ],
)
def test_a_column_for_each_event(grouped, options, expected):
    text = singe("annotate", "-n", "-i", grouped, "--data-type=order", *options).stdout
    assert [row.split() for row in re.findall(r"^(.*) 0 +0x4 +int\tid;", text, re.M)] == expected
    assert " event[0] = page-faults:u\n" in text


def test_code_with_type(faults):
    text = singe("annotate", "-i", faults, "--code-with-type", "set_count").stdout
    assert re.search(r" 100.00 .*# data-type: struct order \+0x28 \(items\[\].count\)\n", text)
    (function,) = singe_json("annotate", "-i", faults, "--code-with-type", "get_note")["functions"]
    data = next(row["data"] for row in function["instructions"] if row["samples"] == [100])
    assert (data["type"], data["field"], data["variable"]) == ("struct order", "note", "last")
    assert data["op"] == "load"


def test_statistics_count_instructions(faults):
    text = singe("annotate", "-i", faults, "--type-stat", "--insn-stat", "set_id").stdout
    assert text.count("total 1, ok 1 (100.0%), bad 0 (0.0%)\n") == 2
    assert re.search(r"^  \w+ +:     1     0$", text, re.M)
    assert "Annotate type" not in text


def test_every_miss_has_a_reason(timed):
    statistics = singe_json("annotate", "-i", timed, "--type-stat", "--no-skid")["statistics"]
    misses = statistics["misses"]
    assert misses["no_mem_ops"]["samples"] > 0
    for unit in ("instructions", "samples"):
        missed = sum(miss[unit] for miss in misses.values())
        assert statistics["ok"][unit] + missed == statistics["total"][unit]
    text = singe("annotate", "-i", timed, "--type-stat", "--no-skid").stdout
    assert {name: int(count) for count, name in re.findall(r"^ +(\d+) : (\w+)$", text, re.M)} == {
        name: miss["instructions"] for name, miss in misses.items() if miss["instructions"]
    }


@pytest.mark.parametrize("view", [("report", "-s", "type"), ("annotate", "--data-type")])
def test_the_output_says_when_skid_is_corrected(faults, timed, view):
    assert SKID_NOTE in singe(*view, "-i", timed).stdout
    assert singe_json(*view, "-i", timed)["skid_corrected"] is True
    assert SKID_NOTE not in singe(*view, "-i", timed, "--no-skid").stdout
    assert SKID_NOTE not in singe(*view, "-i", faults).stdout
    assert singe_json(*view, "-i", faults)["skid_corrected"] is False


def test_only_the_timer_is_moved_and_only_for_types(timed):
    def instructions(keys, *options):
        tables = singe_json("report", "-i", timed, "-s", keys, *options)["tables"]
        return [
            {(row["address"], row["symbol_offset"]): row["samples"] for row in table["rows"]}
            for table in tables
        ]

    timer, faults = instructions("symoff")
    assert instructions("type,symoff", "--no-skid") == [timer, faults]
    moved_timer, moved_faults = instructions("type,symoff")
    assert moved_timer != timer
    assert moved_faults == faults


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 traps after the access")
def test_a_data_breakpoint_is_charged_to_its_access(tmp_path):
    source = tmp_path / "pair.c"
    source.write_text(
        """volatile struct pair { long watched, next; } pair;
        int main(void) { for (int i = 0; i < 100; i++) pair.watched = i, pair.next = i; }"""
    )
    program = build(tmp_path / "pair", source, flags=("-O2", "-g", "-no-pie"))
    address = re.search(r"(\w+) B pair", run("nm", program).stdout)[1]
    if singe("record", "-e", f"mem:0x{address}/8:w:u", program, status=None).returncode:
        pytest.skip("this machine has no data breakpoints")

    def fields(*options):
        rows = singe_json("report", "-s", "typeoff", *options)["tables"][0]["rows"]
        return {row["field"]: row["samples"] for row in rows}

    assert fields() == {"watched": [100]}
    assert fields("--no-skid") == {"next": [100]}


def test_a_binary_without_debug_information_gets_its_remedy():
    program = build("bare", SOURCE, flags=("-O2",))
    path = record("bare.data", f"./{program}", options=FAULTS)
    for view in (("report", "-s", "type"), ("annotate", "--data-type"), ("mem", "report")):
        notices = singe(*view, "-i", path, "-d", "bare").stderr.splitlines()
        assert len([line for line in notices if "with -g" in line and "/bare" in line]) == 1


@pytest.mark.threaded
def test_the_number_of_jobs_does_not_show(timed):
    for view in (("report", "-s", "typeoff,var"), ("annotate", "--data-type"), ("mem", "report")):
        assert len({singe(*view, "-i", timed, "--jobs", jobs).stdout for jobs in (1, 4)}) == 1


def test_anonymous_members_of_a_union_are_named_by_their_own(tmp_path):
    source = tmp_path / "page.c"
    source.write_text(
        """#include <sys/mman.h>
        struct page {
            union {
                struct { long next, index; };
                struct { long head; int order, pins; };
            };
        };
        __attribute__((noinline)) void set(struct page *a, struct page *b) {
            a->head = 1, b->pins = 1;
        }
        #define FRESH mmap(0, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
        int main(void) { set(FRESH, FRESH); }"""
    )
    path = record("page.data", build(tmp_path / "page", source), options=FAULTS)
    (table,) = singe_json("report", "-i", path, "-s", "typeoff")["tables"]
    fields = {row["field"] for row in table["rows"] if row["type"] == "struct page"}
    assert fields == {"next|head", "pins"}
