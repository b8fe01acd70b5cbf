"""Builds dlfilter plugins, and reads what they print."""
from support.harness import REFERENCE, ROOT, build

REFERENCE_FILES = REFERENCE.parents[1] / "root" / "usr"


def build_plugin(output, source, *flags, compiler="gcc", headers=ROOT / "include"):
    flags = ("-O1", "-shared", "-fPIC", f"-I{headers}", *flags)
    return build(output, source, compiler=compiler, flags=flags)


def dlfilter(plugin, *arguments):
    return ["--dlfilter", plugin, *(word for value in arguments for word in ("--dlarg", value))]


def shown(tool, show, recording, *topics, options=()):
    """The lines of tests/programs/dlfilter_show.c under `tool`'s script."""
    result = tool("script", "-f", "-i", recording, *options, *dlfilter(show, *topics))
    return [line for line in result.stdout.splitlines() if line.startswith("> ")]


def values(line):
    return dict(word.split("=", 1) for word in line.split() if "=" in word)
