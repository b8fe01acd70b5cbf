"""The installer asks apt for what is missing and no more. Stand-ins play dpkg and apt."""
import shutil
from pathlib import Path

import pytest
from support.harness import ROOT, run


def fake(name, script=""):
    path = Path("bin", name)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def lacking(*packages):
    fake("dpkg-query", f'case $4 in {"|".join(packages)}) exit 1;; esac; echo installed')


def install(*groups, status=0):
    path = str(Path("bin").resolve())
    return run(ROOT / "tools" / "install-packages", *groups, env={"PATH": path}, status=status)


@pytest.fixture(autouse=True)
def machine(in_own_folder):
    Path("bin").mkdir()
    for tool in ("bash", "env"):
        Path("bin", tool).symlink_to(shutil.which(tool))
    fake("sudo", 'exec "$@"')
    fake("apt-get", 'echo "$@" >>apt.log')


def test_only_what_is_missing_is_installed():
    lacking("libdw-dev", "mold", "rustc", "shfmt")
    fake("rustc")
    assert install("build", "test").stderr == "Installing missing packages: libdw-dev mold\n"
    assert Path("apt.log").read_text().endswith("--no-install-recommends libdw-dev mold\n")


def test_a_complete_machine_is_left_alone():
    lacking("shfmt")
    assert install("build").stderr == ""
    assert not Path("apt.log").exists()


def test_another_distribution_gets_the_list():
    Path("bin", "apt-get").unlink()
    message = install("build").stderr
    assert "not Debian or Ubuntu" in message and "libdw-dev" in message


def test_failures_name_their_cause():
    lacking("libdw-dev")
    fake("apt-get", "exit 100")
    assert "could not install: libdw-dev" in install("build", status=1).stderr
    assert "'bogus' is not one of these groups" in install("bogus", status=1).stderr
