import pytest

from streets import read_map, write_city
from tests.assignment.on_streets import CENTRE
from tests.support.commands import crowdveil  # noqa: F401


@pytest.fixture(scope="session")
def town_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("town") / "town.osm.pbf"
    write_city(path, *CENTRE, width_km=2, seed=2)
    return path


@pytest.fixture(scope="session")
def town(town_file):
    return read_map(town_file, cache=town_file.parent)
