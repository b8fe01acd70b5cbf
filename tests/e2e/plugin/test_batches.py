import os
from pathlib import Path

import pytest
from support.harness import SINGE, build, record, singe

BY_SOURCE = SINGE.parent / "examples" / "dlfilters" / "by-source.so"


@pytest.mark.threaded
def test_decoding_ahead_of_a_plugin_changes_nothing():
    """Stack copies make the samples large, so that a short run fills several batches."""
    options = ("-e", "cpu-clock:u", "-F", "8000", "--call-graph", "dwarf,65528")
    record("perf.data", build(Path.cwd() / "spin", "spin.c"), "200", options=options)
    command = ("script", "--no-inline", "--dlfilter", BY_SOURCE, "--dlarg", "spin.c")
    expected = singe(*command, "--jobs", 1).stdout
    assert expected.count("spin+") > 100
    for jobs, chunk_size in ((2, "100000"), (3, "1")):
        environment = os.environ | {"SINGE_CHUNK_SIZE": chunk_size}
        assert singe(*command, "--jobs", jobs, env=environment).stdout == expected
