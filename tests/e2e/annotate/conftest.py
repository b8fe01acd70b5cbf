import pytest
from support.harness import build
from support.listing import functions, objdump


@pytest.fixture(scope="package")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("listing") / "listing", "listing.c")


@pytest.fixture(scope="package")
def churn(program):
    """The addresses of the instructions of the program's function `churn`."""
    return list(objdump(program, span=functions(program)["churn"]))
