"""Samples that this machine cannot record, written out here with known values."""
import struct
from pathlib import Path

import pytest
from support.harness import build, perf, run, singe
from support.plugins import REFERENCE_FILES, dlfilter, shown, values

MMAP, SAMPLE, DEFERRED_CHAIN, ATTR, FINISHED_ROUND = 1, 9, 22, 64, 68
IP, TID, TIME, ADDR, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCHES = (
    1 << bit for bit in (0, 1, 2, 3, 5, 6, 7, 8, 9, 10, 11)
)
FIXED = IP | TID | TIME | ADDR | ID | STREAM_ID | CPU | PERIOD
KERNEL_MARK, USER_MARK, DEFERRED_MARK = (2**64 - n for n in (128, 512, 640))


def attribute(order, kind, config, sample_type, flags=0):
    return struct.pack(order + "IIQQQQQ", kind, 128, config, 1, sample_type, 0, flags).ljust(
        128, b"\0"
    )


def write_pipe(order, *records):
    """Each record is a type and a body. All are in user mode."""
    contents = struct.pack(order + "QQ", int.from_bytes(b"PERFILE2", "little"), 16)
    for kind, body in records:
        contents += struct.pack(order + "IHH", kind, 2, 8 + len(body)) + body
    Path("made.data").write_bytes(contents)
    return "made.data"


@pytest.mark.parametrize("order", "<>")
def test_every_field_comes_aligned_and_in_this_machine_s_byte_order(show, order):
    # DATA_SRC, TRANSACTION, PHYS_ADDR, and from CGROUP to WEIGHT_STRUCT.
    sample_type = FIXED | CALLCHAIN | RAW | BRANCHES | 1 << 15 | 1 << 17 | 1 << 19 | 0xF << 21
    mispredicted = 1 if order == "<" else 1 << 63
    sample = struct.pack(
        order + "QIIQQQQIIQ 3Q I4s 4Q 7Q",
        *(0x11, 0x12, 0x13, 0x14, 0x15, 0x16, 0x17, 0x18, 0, 0x19),
        *(2, 0x21, 0x22),
        *(4, b"\1\2\3\4"),
        *(1, 0x31, 0x32, mispredicted),
        *(0x0043_0042_00000041, 0x44, 0x45, 0x46, 0x47, 0x48, 0x49),
    )
    recording = write_pipe(
        order,
        (ATTR, attribute(order, 1, 0, sample_type) + struct.pack(order + "Q", 0x16)),
        (FINISHED_ROUND, bytes(4)),  # This puts the next off its alignment.
        (SAMPLE, sample),
        (SAMPLE, sample),
    )
    lines = shown(singe, show, recording, "fields", "alignment", "attr")
    fields, alignment, attributes = lines[:3]
    expected = values(
        "ip=11 pid=12 tid=13 time=14 addr=15 id=16 stream_id=17 cpu=18 period=19 chain=21,22, "
        "raw=01020304 weight=41 ins_lat=42 p_stage_cyc=43 data_src=44 transaction=45 phys_addr=46 "
        "cgroup=47 data_page_size=48 code_page_size=49"
    ) | {"brstack": struct.pack("3Q", 0x31, 0x32, 1).hex()}
    assert {name: values(fields)[name] for name in expected} == expected
    assert alignment == "> alignment 0" and lines[3:] == lines[:3]
    assert values(attributes)["bytes"].startswith(attribute("=", 1, 0, sample_type).hex())


def test_a_deferred_chain_is_joined_to_its_sample(show):
    def sample(time, cookie):
        chain = (KERNEL_MARK, 0x21, DEFERRED_MARK, cookie)
        return SAMPLE, struct.pack("=QIIQ5Q", 0x21, 7, 7, time, len(chain), *chain)

    sample_id_all, defers = 1 << 18, 1 << 38
    event = attribute("=", 1, 0, IP | TID | TIME | CALLCHAIN, sample_id_all | defers)
    recording = write_pipe(
        "=",
        (ATTR, event + struct.pack("=Q", 1)),
        sample(100, cookie=5),
        (DEFERRED_CHAIN, struct.pack("=4QIIQ", 5, 2, 0x31, 0x32, 7, 7, 110)),
        sample(120, cookie=6),
    )
    assert [values(line)["chain"] for line in shown(singe, show, recording, "fields")] == [
        f"{KERNEL_MARK:x},21,{USER_MARK:x},31,32,",
        f"{KERNEL_MARK:x},21,",
    ]


@pytest.mark.parametrize("version", ["v0", "v2"])
def test_the_reference_s_test_plugins_pass(tmp_path, version):
    """They expect one branch from foo to bar, with these very numbers."""
    perf("version")
    plugin = REFERENCE_FILES / "lib/perf-core/dlfilters" / f"dlfilter-test-api-{version}.so"
    source = tmp_path / "branch.c"
    source.write_text("void bar(void) {} void foo(void) { bar(); } int main(void) { foo(); }")
    program = build(tmp_path / "branch", source, flags=("-O0", "-g", "-pie", "-fPIE"))
    base, task = 0x400000, (12345, 12346)
    symbols = map(str.split, run("nm", "--defined-only", program).stdout.splitlines())
    addresses = {name: base + int(address, 16) for address, _, name in symbols}
    foo, bar = addresses["foo"], addresses["bar"]
    recording = write_pipe(
        "=",
        (ATTR, attribute("=", 0, 4, FIXED) + struct.pack("=Q", 99)),
        (MMAP, struct.pack("=IIQQQ1024s", *task, base, 0x10000, 0, bytes(program))),
        (
            SAMPLE,
            struct.pack("=QIIQQQQIIQ", foo, *task, 1234567890, bar, 99, 101, 31, 0, 543212345),
        ),
    )

    def check(expected_ip, early, status):
        arguments = dlfilter(plugin, "first", 1, expected_ip, bar, early, "last")
        return singe("script", "-i", recording, *arguments, status=status)

    for early in range(3):
        assert "filter_event_early API" in check(foo, early, status=0).stderr
    assert "'ip' not expected value" in check(foo + 1, 0, status=1).stderr
