import pytest
from hypothesis import settings

from support import driftbook

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The whole book at its defaults, built once, in a folder with an awkward name."""
    output = tmp_path_factory.mktemp("book") / "my {book} é"
    done = driftbook("build", "-o", output)
    assert done.returncode == 0, done.stderr
    return output
