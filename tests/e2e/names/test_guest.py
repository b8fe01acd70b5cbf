"""A real kernel with KASLR, a module and /proc/kcore."""
import json
from pathlib import Path

import pytest
from support import guest

pytestmark = pytest.mark.guest

SCRIPT = """
work='while dd if=/dev/zero of=/dev/ram0 bs=4k count=1000 oflag=direct; do :; done'
singe record -q -e cpu-clock -F 1000 -- timeout 2 sh -c "$work" 2>/dev/null || true
singe report --format json -s dso,sym >report.json
singe annotate --stdio -d '[brd]' >module.txt
singe annotate --stdio -d '[kernel.kallsyms]' | head -n 300 >kernel.txt
"""


def test_names_and_code_of_the_running_kernel_and_a_module():
    guest.boot_with_ram_disk().run(SCRIPT, bring=["report.json", "module.txt", "kernel.txt"])
    rows = json.loads(Path("report.json").read_text())["tables"][0]["rows"]
    in_module = {row["symbol"] for row in rows if row["dso"] == "[brd]"}
    in_kernel = {row["symbol"] for row in rows if row["dso"] == "[kernel.kallsyms]"}
    assert any(name.startswith("brd_") for name in in_module)
    assert len(in_kernel) > 10 and None not in in_kernel
    for listing in ("module.txt", "kernel.txt"):
        assert " mov" in Path(listing).read_text()
