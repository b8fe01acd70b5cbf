"""Asks the DWARF layer and llvm-symbolizer about the same addresses.

An answer is a list: the address's file:line, then for each inlined call, innermost first, the
function and the file:line of the call.
"""
import json
import struct

from support.harness import PROGRAMS, SINGE, need, run

DESCRIBE = SINGE.parent / "tests" / "unit" / "dwarf_describe"
SOURCES = PROGRAMS / "lines"
UNKNOWN = ["??:0"]


def compile_objects(folder, compiler, *flags, sources=("first.c", "second.c")):
    """Compiles by relative paths, which the DWARF then gives from the compilation directory."""
    need(compiler)
    folder.mkdir(exist_ok=True)
    if not (folder / "src").exists():
        (folder / "src").symlink_to(SOURCES)
    objects = [folder / f"{source}.o" for source in sources]
    for source, output in zip(sources, objects):
        run(compiler, "-O2", "-g", *flags, "-c", f"src/{source}", "-o", output.name, cwd=folder)
    return objects


def link(output, compiler, objects, *flags):
    run(compiler, "-O2", "-g", *objects, *flags, "-o", output, cwd=output.parent)
    return output


def build_program(folder, compiler, *flags, link_flags=()):
    objects = compile_objects(folder, compiler, *flags)
    return link(folder / "program", compiler, objects, *flags, *link_flags)


def code_addresses(binary):
    """Every byte of every function, which takes in every instruction."""
    need("llvm-nm")
    addresses = set()
    for line in run("llvm-nm", "--defined-only", "-P", binary).stdout.splitlines():
        _, kind, start, size = line.split()
        if kind in "tTW":
            addresses.update(range(int(start, 16), int(start, 16) + int(size, 16)))
    return sorted(addresses)


def as_input(addresses):
    return "".join(f"{address:#x}\n" for address in addresses)


def describe(binary, addresses, mode="inlines", jobs=3):
    """The answers, and the notices."""
    result = run(DESCRIBE, mode, jobs, binary, input=as_input(addresses), timeout=60)
    return [line.split("\t") for line in result.stdout.split("\n")[:-1]], result.stderr


def symbolize(binary, addresses):
    need("llvm-symbolizer")
    options = ("--no-demangle", "--output-style=JSON", "--obj", binary)
    answers = []
    for line in run("llvm-symbolizer", *options, input=as_input(addresses)).stdout.splitlines():
        answer = []
        for frame in json.loads(line)["Symbol"]:
            # Where there is no DWARF it gives a file's bare name from the symbol table.
            file = frame["FileName"] if "/" in frame["FileName"] else "??"
            answer += [f"{file}:{frame['Line']}", frame["FunctionName"]]
        answers.append(answer[:-1])
    return answers


def assert_answers(binary, addresses, expected):
    answers, notices = describe(binary, addresses)
    assert notices == ""
    assert len(answers) == len(expected) == len(addresses)
    wrong = [
        (hex(a), got, want) for a, got, want in zip(addresses, answers, expected) if got != want
    ]
    assert not wrong[:3], f"{len(wrong)} of {len(addresses)} differ"
    assert any(len(answer) >= 7 for answer in answers), "no chain is three calls deep"


def assert_agrees(binary, oracle=None):
    """`oracle` has the same code, with DWARF in a form that llvm-symbolizer can read."""
    addresses = code_addresses(oracle or binary)
    assert_answers(binary, addresses, symbolize(oracle or binary, addresses))


def section_places(binary):
    """The offset and size of each section of a little-endian 64-bit file, by name."""
    image = binary.read_bytes()
    table, count, names = struct.unpack_from("<Q12xHH", image, 0x28)
    headers = [struct.unpack_from("<I20xQQ", image, table + 64 * i) for i in range(count)]
    strings = image[headers[names][1] :]
    return {strings[name:].split(b"\0")[0].decode(): place for name, *place in headers}


def overwrite(binary, section, offset, data):
    with binary.open("r+b") as file:
        file.seek(section_places(binary)[section][0] + offset)
        file.write(data)
