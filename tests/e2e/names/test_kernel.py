"""Names in the kernel, its modules and BPF programs, and the vdso."""
import re
import shutil
import struct
from pathlib import Path

import pytest
from support.harness import build, need, run, singe, singe_json
from support.listing import KERNEL
from support.names import Machine, addresses, build_id, cache_entry, report

TEXT = 0xFFFFFFFF81000000
MOVED = TEXT + 0x1A00000
MODULE = 0xFFFFFFFFC0400000
OTHER_BUILD = "ab" * 20
KALLSYMS = """\
0000000000000000 A fixed_percpu_data
0000000000001000 D cpu_debug_store
ffffffff81000000 T _text
ffffffff81000000 T startup_64
ffffffff81000100 t schedule
ffffffff81000200 T _etext
ffffffff81800000 T start_kernel
ffffffff81800080 T _einittext
ffffffffc0400040 t pcm_write\t[snd_pcm]
ffffffffc0400000 t pcm_open\t[snd_pcm]
ffffffffc0500000 t bpf_prog_0123_count\t[bpf]
"""


def record_kernel(text, *offsets, identity=OTHER_BUILD, **origin):
    machine = Machine(**origin).kernel(text, identity, size=0x200)
    machine.hit(*(text + offset for offset in offsets), mode=KERNEL).save()


def given(text=KALLSYMS):
    Path("kallsyms").write_bytes(text.encode())
    return "--kallsyms", "kallsyms"


def running_kernel():
    """The addresses of this machine's kernel symbols, and its build id."""
    with open("/proc/kallsyms") as lines:
        symbols = {fields[2]: int(fields[0], 16) for fields in map(str.split, lines)}
    notes = Path("/sys/kernel/notes").read_bytes()
    found = re.search(b"\4\0\0\0\x14\0\0\0\3\0\0\0GNU\0(.{20})", notes, re.S)
    if not symbols.get("_text") or not found:
        pytest.skip("the kernel hides its addresses, or has no build id")
    return symbols, found[1].hex()


@pytest.mark.parametrize("text", [TEXT, MOVED])
@pytest.mark.parametrize("source", ["option", "cache"])
def test_kallsyms_is_moved_to_where_the_kernel_ran(source, text):
    record_kernel(text, 0, 0x1FF, 0x200, 0x800010, 0x800080, host="elsewhere")
    if source == "cache":
        (cache_entry(OTHER_BUILD) / "kallsyms").write_text(KALLSYMS)
    expected = {"startup_64": 1, "schedule": 1, "start_kernel": 1, None: 2}
    assert report(*(given() if source == "option" else ())) == (expected, [])


def test_kallsyms_as_people_save_it():
    record_kernel(MOVED, 0x100)
    lines = KALLSYMS.replace("ffffffff", "0xFFFFFFFF").replace(" ", "  ").splitlines()
    assert report(*given("\ufeff" + " \r\n\r\n".join(reversed(lines)))) == ({"schedule": 1}, [])


@pytest.mark.parametrize(
    "text, reason",
    [(re.sub(r"(?m)^\w+", "0" * 16, KALLSYMS), "kptr_restrict"), ("words\n", "ADDRESS TYPE NAME")],
)
def test_a_useless_kallsyms_is_refused(text, reason):
    record_kernel(TEXT, 0)
    assert reason in singe("report", *given(text), status=1).stderr


@pytest.mark.parametrize("identity", [OTHER_BUILD, None])
def test_another_machine_s_kernel_is_unknown(identity):
    symbols, _ = running_kernel()
    record_kernel(symbols["_text"], 0x100, identity=identity, host="elsewhere")
    samples, (notice,) = report()
    assert samples == {None: 1}
    assert "no symbols for the kernel" in notice and "--kallsyms" in notice


def test_the_running_kernel_serves_its_own_build_or_boot():
    symbols, identity = running_kernel()
    text, offset = symbols["_text"], symbols["schedule"] - symbols["_text"]
    record_kernel(text + (2 << 20), offset, identity=identity, host="elsewhere")
    assert report().samples == {"schedule": 1}
    record_kernel(text, offset, identity=None)
    assert report().samples == {"schedule": 1}
    record_kernel(text + (2 << 20), offset, identity=None)
    assert report().samples == {None: 1}
    record_kernel(text, offset, identity=None, release="0.1")
    assert report().samples == {None: 1}


def test_a_cached_list_with_hidden_addresses_is_passed_over():
    symbols, identity = running_kernel()
    (cache_entry(identity) / "kallsyms").write_text("0000000000000000 T _text\n" * 999)
    record_kernel(symbols["_text"], symbols["schedule"] - symbols["_text"], identity=identity)
    assert report() == ({"schedule": 1}, [])


def vmlinux(*flags):
    """Builds a kernel, and returns the offset of schedule() from _text."""
    link = f"-Wl,--defsym=_text={TEXT:#x},-Ttext-segment={TEXT:#x},-e,schedule,--build-id"
    code = ("-O2", "-g", "-fPIE", "-static", "-nostdlib", link, *flags)
    need("ld.bfd")
    build("kernel", "names/kernel.c", flags=code)
    return addresses("kernel")["schedule"] - TEXT


@pytest.mark.parametrize("text", [TEXT, MOVED])
@pytest.mark.parametrize("place", [None, "boot/vmlinux-0.1", "usr/lib/debug/boot/vmlinux-0.1"])
def test_vmlinux(place, text):
    offset = vmlinux()
    record_kernel(text, offset, identity=build_id("kernel"), release="0.1")
    options = ("--symfs", ".") if place else ("-k", "kernel")
    if place:
        Path(place).parent.mkdir(parents=True)
        shutil.move("kernel", place)
    (row,) = singe_json("report", "-s", "sym,srcline", *options)["tables"][0]["rows"]
    assert (row["symbol"], Path(row["file"]).name) == ("schedule", "kernel.c")
    assert int(row["address"], 16) == TEXT + offset
    assert "ret" in singe("annotate", "--stdio", *options).stdout
    assert report("--ignore-vmlinux", *options).samples == {None: 1}


def test_another_build_of_vmlinux_is_not_used():
    record_kernel(TEXT, vmlinux())
    samples, notices = report("-k", "kernel")
    assert samples == {None: 1}
    assert any("kernel is not used" in notice and OTHER_BUILD in notice for notice in notices)


def test_a_useless_vmlinux_is_refused():
    record_kernel(TEXT, vmlinux())
    run("strip", "kernel")
    assert "has no symbols" in singe("report", "-k", "kernel", status=1).stderr
    assert "not an ELF file" in singe("report", "-k", "perf.data", status=1).stderr


def record_module(path, *offsets, start=MODULE, text=TEXT):
    machine = Machine(host="elsewhere").kernel(text, OTHER_BUILD)
    machine.map(start, 0x1000, 0, path, KERNEL)
    machine.hit(*(start + offset for offset in offsets), mode=KERNEL).save()


@pytest.mark.parametrize("path", ["/lib/modules/0.1/snd-pcm.ko.xz", "[snd_pcm]"])
def test_a_module_in_kallsyms(path):
    record_module(path, 0x3F, 0x40)
    rows = singe_json("report", "-s", "dso,sym", *given())["tables"][0]["rows"]
    names = {(row["dso"], row["symbol"]) for row in rows}
    assert names == {("[snd_pcm]", "pcm_open"), ("[snd_pcm]", "pcm_write")}


@pytest.mark.parametrize("boot", [{"start": MODULE - 0x800}, {"text": MOVED}], ids=str)
def test_a_module_in_another_boot_s_kallsyms_is_unknown(boot):
    record_module("[snd_pcm]", 0x840, **boot)
    assert report(*given()).samples == {None: 1}


@pytest.mark.parametrize("packer, suffix", [(None, ""), ("xz", ".xz"), ("gzip", ".gz")])
def test_a_module_s_file(packer, suffix):
    build("demo.ko", "names/kernel.c", flags=("-O2", "-g", "-c"))
    if packer:
        need(packer)
        run(packer, "demo.ko")
    record_module(f"/lib/modules/0.1/demo.ko{suffix}", 0, 64)
    rows = singe_json("report", "-s", "sym,srcline", "--symfs", ".,flat")["tables"][0]["rows"]
    assert {row["symbol"] for row in rows} == {"schedule", "rarely"}
    assert [Path(row["file"]).name for row in rows] == ["kernel.c"] * 2


def test_code_that_the_recording_does_not_map():
    machine = Machine().map(0, 0, 0, "[kernel.kallsyms]_text", KERNEL)  # As under kptr_restrict.
    machine.hit(TEXT + 0x100, MODULE + 0x40, 0xFFFFFFFFC0500010, mode=KERNEL).save()
    assert set(report(*given()).samples) == {"schedule", "pcm_write", "bpf_prog_0123_count"}


def test_a_bpf_program():
    machine = Machine().kernel(TEXT)
    machine.add(17, KERNEL, struct.pack("<QIHH", MODULE, 100, 1, 0) + b"bpf_prog_0123_count\0")
    machine.hit(MODULE + 99, mode=KERNEL).save()
    assert report() == ({"bpf_prog_0123_count": 1}, [])


@pytest.fixture
def vdso():
    """Saves this process's vdso, and returns the offset of its clock_getres()."""
    found = re.search(r"(\w+)-(\w+) .*\[vdso\]", Path("/proc/self/maps").read_text())
    if not found:
        pytest.skip("there is no vdso")
    with open("/proc/self/mem", "rb", buffering=0) as memory:
        memory.seek(int(found[1], 16))
        Path("vdso").write_bytes(memory.read(int(found[2], 16) - int(found[1], 16)))
    return next(value for name, value in addresses("vdso", "-D").items() if "getres" in name)


def vdso_name(offset, identity=None, start=0x7FFF00000000, **origin):
    machine = Machine(**origin).identify("[vdso]", identity)
    machine.map(start, 1 << 16, 0, "[vdso]").hit(start + offset).save()
    (name,) = report().samples
    return name


def test_this_machine_s_vdso_serves_only_its_own_kernel(vdso):
    assert vdso_name(vdso).endswith("_clock_getres")
    assert vdso_name(vdso, build_id("vdso"), host="elsewhere").endswith("_clock_getres")
    assert vdso_name(vdso, host="elsewhere") is None
    assert vdso_name(vdso, release="0.1") is None
    assert vdso_name(vdso, OTHER_BUILD) is None
    assert vdso_name(vdso, start=0xF7000000) is None


def test_a_cached_vdso():
    build("vdso", "names/kernel.c", flags=("-O2", "-shared", "-fPIC", "-nostdlib"))
    identity = build_id("vdso")
    shutil.copy("vdso", cache_entry(identity))
    assert vdso_name(addresses("vdso")["schedule"], identity, host="elsewhere") == "schedule"
