"""Which functions are annotated, and what is said of those that cannot be."""
import re
import shutil
from pathlib import Path

import pytest
from support.harness import build, run, singe, singe_json
from support.listing import (
    KERNEL,
    PID,
    Hit,
    Recording,
    functions,
    generate,
    headings,
    objdump,
    rows,
    titles,
)

KERNEL_START = 0xFFFFFFFF81000000
SLIDE = 0x1E00000


@pytest.fixture
def three(program):
    spans = functions(program)
    counts = {"main": 1, "churn": 3, "scatter": 6}
    generate(program, [Hit(spans[name].start, count) for name, count in counts.items()])


def shown(*options):
    return titles(singe("annotate", *options).stdout)


def test_hottest_first_or_by_name(three):
    assert shown() == ["scatter", "churn", "main"]
    assert shown("--percent-limit", "30") == ["scatter", "churn"]
    assert shown("churn") == shown("-s", "churn") == shown("--symbol=churn") == ["churn"]


@pytest.mark.parametrize(
    "name, hint", [("_start", "singe report"), ("SCAT", "did you mean 'scatter'?")]
)
def test_a_name_without_samples_is_an_error(three, name, hint):
    result = singe("annotate", name, status=1)
    assert f"no function named '{name}' has samples" in result.stderr and hint in result.stderr
    assert not result.stdout


def test_a_recording_without_samples_is_an_error():
    Recording().save()
    assert "perf.data" in singe("annotate", status=1).stderr


def test_a_name_in_several_binaries(program, churn):
    twin = shutil.copy(program, "twin")
    recording = Recording().run_binary(program, [Hit(churn[0])])
    recording.run_binary(twin, [Hit(churn[0], 2)]).save()

    def binaries(*options):
        return [binary for binary, _, _ in headings(singe("annotate", *options).stdout)]

    assert binaries("churn") == ["twin", "listing"]
    assert binaries("-d", "listing", "churn") == ["listing"]


@pytest.mark.parametrize("option", ["--demangle", "--no-demangle"])
def test_mangled_and_demangled_names(tmp_path, option):
    Path("a.cc").write_text("namespace n { int f(int x) { return x; } void f() {} void fg() {} }")
    binary = build("a.so", tmp_path / "a.cc", compiler="g++", flags=("-shared", "-fPIC"))
    spans = functions(binary)
    names = ["_ZN1n1fEi", "_ZN1n1fEv", "_ZN1n2fgEv"]
    generate(binary, [Hit(spans[name].start, 3 - rank) for rank, name in enumerate(names)])

    def matches(name):
        return [each["mangled"] for each in singe_json("annotate", option, name)["functions"]]

    assert matches("_ZN1n1fEv") == names[1:2]
    assert matches("n::f(int)") == names[:1]
    assert matches("n::f") == names[:2]
    assert shown(option, names[2])[0].startswith("n::fg" if option == "--demangle" else names[2])


def test_arrows_and_labels(program, churn):
    generate(program, [Hit(churn[1])])
    listing = singe("annotate", "--stdio2", "--no-source").stdout.splitlines()
    assert listing[0].startswith("Samples: 1  of event 'cpu-clock")
    assert listing[1] == f"churn() {program}"
    body = dict(zip(churn, listing[3:], strict=True))
    assert [address for address, row in body.items() if row[:7].strip()] == [churn[1]]

    targets = set()
    for address, text in objdump(program, span=functions(program)["churn"]).items():
        if jump := re.search(r"\b([0-9a-f]+) <churn\+0x(\w+)>", text):
            targets.add(int(jump[1], 16))
            arrow = "↓" if int(jump[1], 16) > address else "↑"
            assert re.search(f"{arrow} .* {jump[2]}$", body[address])
    labels = {at: label[1] for at, row in body.items() if (label := re.search(r"(\w+): ", row))}
    assert targets and labels == {target: f"{target - churn[0]:x}" for target in targets}
    assert any(re.search("→ .* puts@plt$", row) for row in listing)


@pytest.fixture
def vmlinux(tmp_path):
    """A stand-in for a kernel, sampled after it was moved as KASLR does."""
    Path("kernel.c").write_text(
        "volatile int jiffies;\nvoid _text(void) {}\nvoid _stext(void) {}\n"
        "void schedule(void)\n{\n    jiffies++;\n}\nvoid idle(void) {}\nvoid _etext(void) {}\n"
    )
    flags = ("-g", "-fPIE", "-static", "-nostdlib", f"-Wl,-e,_text,-Ttext={KERNEL_START:#x}")
    binary = build("vmlinux", tmp_path / "kernel.c", flags=flags)
    spans = functions(binary)
    start = KERNEL_START + SLIDE
    recording = Recording().map(start, 1 << 20, start, "[kernel.kallsyms]_text", KERNEL)
    hits = [Hit(spans["schedule"].start, 2), Hit(spans["idle"].start)]
    recording.sample(hits, SLIDE, KERNEL).save()
    Path("kallsyms").write_text(
        "".join(f"{span.start + SLIDE:x} T {name}\n" for name, span in spans.items())
    )
    return recording


def test_kernel_code_comes_from_vmlinux(vmlinux):
    listing = singe("annotate", "-k", "vmlinux", "-l", "schedule").stdout
    expected = objdump("vmlinux", span=functions("vmlinux")["schedule"])
    assert [row.address for row in rows(listing)] == list(expected)
    assert rows(listing)[0].figures == [100] and rows(listing)[0].place == "kernel.c:5"
    assert "jiffies++;" in listing


def test_a_kernel_without_its_code_gets_one_line(vmlinux, program, churn):
    options = ("annotate", "--kallsyms", "kallsyms")
    (line,) = re.findall(".*cannot annotate.*", singe(*options, status=1).stderr)
    assert "schedule and 1 more" in line and "vmlinux" in line

    vmlinux.run_binary(program, [Hit(churn[0])]).save()
    result = singe(*options)
    assert titles(result.stdout) == ["churn"] and line in result.stderr
    assert "cannot annotate" not in singe(*options, "--skip-missing").stderr

    listed = singe_json(*options)["functions"]
    assert [bool(each["error"]) for each in listed] == [not each["instructions"] for each in listed]
    assert (listed[0]["symbol"], listed[0]["samples"], len(listed)) == ("schedule", [2], 3)
    assert [each["symbol"] for each in singe_json(*options, "--skip-missing")["functions"]] == [
        "churn"
    ]


def test_a_missing_binary_is_named():
    build("gone", "listing.c", flags=("-O1", "-Wl,--build-id=uuid"))
    generate("gone", [Hit(functions("gone")["churn"].start)])
    Path("gone").unlink()
    assert str(Path("gone").resolve()) in singe("annotate", "churn", status=1).stderr


def test_jit_code_is_refused_with_its_reason():
    Recording().map(0x10000, 0x1000, 0x10000, "//anon").sample([Hit(0x10004)]).save()
    names = Path(f"/tmp/perf-{PID}.map")
    names.write_text("10000 20 compiled\n")
    try:
        message = singe("annotate", "compiled", status=1).stderr
    finally:
        names.unlink()
    assert re.search(r"cannot annotate compiled of \[JIT\] tid \d+: .*their code", message)


def assemble(functions_and_sizes):
    """A library of functions that are filled with zeroes."""
    Path("big.s").write_text(
        "".join(
            f".globl {name}\n.type {name},%function\n{name}: .zero {size}\n.size {name},{size}\n"
            for name, size in functions_and_sizes.items()
        )
    )
    run("gcc", "-shared", "-nostdlib", "big.s", "-o", "big.so")
    generate("big.so", [Hit(span.start) for span in functions("big.so").values()])


def test_a_function_past_the_limit_is_refused():
    assemble({"huge": (4 << 20) + 4})
    assert "limit of 4 MiB" in singe("annotate", status=1).stderr


@pytest.mark.threaded
def test_several_batches_give_the_same_output_with_any_number_of_jobs():
    sizes = {f"f{index:02}": 24000 for index in range(50)}
    assemble(sizes)
    listing = singe("annotate", "-l", "--jobs", 1).stdout
    assert titles(listing) == list(sizes)
    assert singe("annotate", "-l", "--jobs", 5).stdout == listing


@pytest.mark.threaded
@pytest.mark.parametrize("option", ["-l", "--stdio2", "--format=json"])
def test_each_format_is_the_same_with_any_number_of_jobs(three, option):
    assert len({singe("annotate", option, "--jobs", jobs).stdout for jobs in (1, 2, 7)}) == 1
