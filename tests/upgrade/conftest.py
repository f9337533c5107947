import json
import shutil
from types import SimpleNamespace

import pytest

from tests.upgrade.installations import HERE, TODAY, empty_installation, unpack_release
from tests.upgrade.recording import record


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return unpack_release(tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module")
def seeded(release, tmp_path_factory):
    """An installation that the release filled and backed up, with all that its server showed."""
    folder = tmp_path_factory.mktemp("seeded")
    with empty_installation(tmp_path_factory.mktemp("data")) as settings:
        release.python(HERE / "v0_1_0/seed.py", folder, **settings)
        release.crowdveil("backup", folder / "backup.zip", **settings)
        release.crowdveil("export-logs", 1, "--out", folder / "logs", **settings)
        found = json.loads((folder / "seeded.json").read_text())
        yield SimpleNamespace(folder=folder, settings=settings, **found)


def _upgrade(seeded, settings, phones):
    """Migrates, and records the server's answers before any test has changed something."""
    for store in seeded.folder.glob("*.db"):
        shutil.copy(store, phones)
    TODAY.crowdveil("migrate", **settings)
    links = json.loads(TODAY.python(HERE / "links.py", **settings))
    with TODAY.web_server(settings) as http:
        answers = record(http, seeded.secrets)
        yield SimpleNamespace(http=http, answers=answers, links=links, phones=phones)


@pytest.fixture(scope="module")
def opened(seeded, tmp_path_factory):
    """Today's web server on the release's own data folder and database."""
    yield from _upgrade(seeded, seeded.settings, tmp_path_factory.mktemp("phones"))


@pytest.fixture(scope="module")
def restored(seeded, tmp_path_factory):
    """Today's web server on a new installation, into which today's code put the backup."""
    with empty_installation(tmp_path_factory.mktemp("restored")) as settings:
        TODAY.crowdveil("restore", seeded.folder / "backup.zip", **settings)
        yield from _upgrade(seeded, settings, tmp_path_factory.mktemp("phones"))


@pytest.fixture(params=["opened", pytest.param("restored", marks=pytest.mark.slow)])
def upgraded(request):
    return request.getfixturevalue(request.param)
