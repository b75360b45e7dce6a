import pytest
from hypothesis import settings

from training.data import DATA
from uvula.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_state(tmp_path_factory):
    """Commands note their results in the user's folder for state, which tests must leave alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of real recordings and scans. Tests that need it are skipped without it."""
    if not DATA.is_dir():
        pytest.skip("no real data: UVULA_DATA says where it is")
    return DATA


@pytest.fixture
def command(capsys):
    """Runs `uvula ...` in this process, and returns its status, output and error output."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
