"""Builds the programs in programs/layouts, and asks the DWARF layer about their data."""
import json

from support.harness import PROGRAMS, SINGE, need, run

DESCRIBE = SINGE.parent / "tests" / "unit" / "dwarf_describe_data"
SOURCES = PROGRAMS / "layouts"


def build_layouts(folder, compiler, *flags, name="program"):
    need(compiler)
    suffix = "cpp" if compiler.endswith("++") else "c"
    objects = [f"{name}-first.o", f"{name}-second.o"]
    for unit, output in zip(("first", "second"), objects):
        source = SOURCES / f"{unit}.{suffix}"
        run(compiler, "-O2", "-g", "-w", *flags, "-c", source, "-o", output, cwd=folder)
    run(compiler, "-O2", "-g", *flags, *objects, "-rdynamic", "-o", name, cwd=folder)
    return folder / name


def symbols_of(binary):
    """Each symbol's question and value, by demangled name."""
    found = {}
    for line in run("readelf", "-sWC", binary).stdout.splitlines():
        words = line.split(None, 7)
        kind = {"OBJECT": "global", "TLS": "thread", "FUNC": "code"}.get("".join(words[3:4]))
        if kind and len(words) == 8 and words[6] != "UND":
            found[words[7]] = kind, int(words[1], 16)
    return found


class Data:
    """The answers to `questions`, with each type id replaced by the type."""

    def __init__(self, binaries, questions, jobs=3):
        text = "".join(f"{question}\n" for question in questions.values())
        result = run(DESCRIBE, jobs, *binaries, input=text, timeout=60)
        self.notices = result.stderr
        output = json.loads(result.stdout)
        self.types = output["types"]
        self.answers = dict(zip(questions, output["answers"]))
        for type_ in self.types:
            self.link([type_], "target")
            self.link([type_], "shared")
            self.link(type_["members"], "type")
        for answer in filter(None, self.answers.values()):
            self.link(answer.get("homes", [answer]), "type")

    def link(self, holders, key):
        for holder in holders:
            if holder[key] is not None:
                holder[key] = self.types[holder[key]]

    def __getitem__(self, name):
        return self.answers[name]

    def type_of(self, name):
        return self[name]["type"]


def questions_about(binary, index=0):
    symbols = sorted(symbols_of(binary).items(), key=lambda item: item[1][1])
    return {name: f"{index} {kind} {value:x}" for name, (kind, value) in symbols}


def describe_symbols(binary, **options):
    return Data([binary], questions_about(binary), **options)


def member(type_, path):
    """The member at a dotted path, through bases and anonymous members, with its whole offset."""
    name, _, rest = path.partition(".")
    for candidate in type_["members"]:
        if candidate["name"] == name and not rest:
            return candidate
        if candidate["name"] in (name, None):
            inner = member(candidate["type"], rest if candidate["name"] else path)
            if inner:
                return {**inner, "offset": candidate["offset"] + inner["offset"]}
    return None


def assert_layouts(data, program):
    """The program prints the first bit and the number of bits of some members of its globals."""
    lines = run(program).stdout.splitlines()
    assert lines and data.notices == ""
    for line in lines:
        name, path = line.split()[:2]
        found = member(data.type_of(name), path)
        first, count = 8 * found["offset"] + found["bit"], found["bits"] or 8 * found["size"]
        assert f"{name} {path} {first} {count}" == line
