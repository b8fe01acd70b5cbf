"""Types that are damaged or beyond the limits are left out with a notice, never a crash."""
import random
import re
import struct

import pytest
from support.dwarf import overwrite, section_places
from support.harness import run
from support.layouts import Data, build_layouts, describe_symbols, questions_about


def compile_text(folder, text):
    (folder / "main.c").write_text(f"{text}\nint main(void) {{ return 0; }}\n")
    run("gcc", "-g", folder / "main.c", "-o", folder / "program")
    return folder / "program"


def flat_count(type_, counts):
    if id(type_) not in counts:
        counts[id(type_)] = sum(1 + flat_count(inner["type"], counts) for inner in type_["members"])
    return counts[id(type_)]


@pytest.mark.parametrize(
    "line, depth",
    [
        ("typedef struct {{ t{0} a; }} t{1};", 200),
        ("typedef union {{ t{0} a, b; }} t{1};", 22),
        ("typedef t{0} *t{1};", 200),
    ],
    ids=["deep", "exponential", "pointers"],
)
def test_limits(tmp_path, line, depth):
    lines = [line.format(level, level + 1) for level in range(depth)]
    program = compile_text(tmp_path, "\n".join(["typedef int t0;", *lines, f"t{depth} root;"]))
    data = describe_symbols(program)
    assert "nest more than 64 deep" in data.notices
    assert flat_count(data.type_of("root"), {}) <= 1 << 20


def test_a_struct_that_contains_itself(tmp_path):
    program = compile_text(tmp_path, "struct loop { long inner; int kept; } root;")
    dump = run("readelf", "-wi", program).stdout
    loop = re.search(r"<1><(\w+)>.*structure_type", dump)[1]
    reference = re.search(r"<(\w+)> +DW_AT_type", dump)[1]
    overwrite(program, ".debug_info", int(reference, 16), struct.pack("<I", int(loop, 16)))
    data = describe_symbols(program)
    assert [field["name"] for field in data.type_of("root")["members"]] == ["kept"]
    assert "are damaged" in data.notices


def test_a_missing_dwo_spares_the_other_unit(tmp_path):
    program = build_layouts(tmp_path, "gcc", "-gsplit-dwarf")
    (tmp_path / "program-first.dwo").unlink()
    data = describe_symbols(program)
    assert "program-first.dwo" in data.notices
    assert data["first_record"] is None and data["second_record"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_random_damage(tmp_path, compiler):
    program = build_layouts(tmp_path, compiler)
    questions, places, intact = (
        questions_about(program),
        section_places(program),
        program.read_bytes(),
    )
    generator = random.Random(1)
    noticed = 0
    for section in [".debug_info", ".debug_info", ".debug_abbrev", ".debug_loclists"] * 20:
        start, size = places[section]
        image = bytearray(intact)
        for _ in range(4):
            image[start + generator.randrange(size)] = generator.randrange(256)
        program.write_bytes(image)
        noticed += "damaged" in Data([program], questions).notices
    assert noticed
