import pytest

from crowdveil.maps.requests import remove_map
from crowdveil.operations import backups
from tests.operations.installations import empty_installation, this_installation
from tests.operations.test_backup import crowdveil
from tests.support import towns
from tests.support.factories import make_task, make_worker

pytestmark = pytest.mark.django_db(transaction=True)

ROUND = """
from crowdveil.campaigns.models import CampaignMap, Offer
from crowdveil.dispatch import rounds, tables
tables.WAIT_SECONDS = 280
stored = CampaignMap.objects.get()
print(*(file.size for file in stored.files))
print(rounds.run_round(stored.campaign_id).on_streets, Offer.objects.get().km > 4)
"""


@pytest.mark.slow
def test_a_restored_installation_plans_on_the_map_with_no_cache(campaign, tmp_path):
    make_worker(campaign, **towns.at(-0.5, 0))
    make_task(campaign, **towns.NORTH_BANK)
    sizes = " ".join(str(file.size) for file in towns.give_map(campaign).files)
    backup = tmp_path / "backup.zip"
    assert "3 stored files" in crowdveil(this_installation(), "backup", backup).stdout
    with empty_installation(tmp_path / "new") as new:
        assert crowdveil(new, "restore", backup).stderr == ""
        played = crowdveil(new, "shell", "--verbosity=0", "--command", ROUND)
    assert played.stdout == f"{sizes}\nTrue True\n", played.stderr


@pytest.mark.slow
def test_a_map_that_goes_during_the_dump_is_not_left_without_its_files(
    campaign, tmp_path, monkeypatch
):
    make_task(campaign, **towns.NORTH_BANK)
    towns.give_map(campaign)
    dump = backups.dump_database

    def dump_and_remove(path):
        dump(path)
        remove_map(campaign=campaign)

    monkeypatch.setattr(backups, "dump_database", dump_and_remove)
    assert backups.write_backup(backup := tmp_path / "backup.zip") == (0, [])
    count = "from crowdveil.campaigns.models import CampaignMap as M; print(M.objects.count())"
    with empty_installation(tmp_path / "new") as new:
        assert crowdveil(new, "restore", backup).stderr == ""
        assert crowdveil(new, "shell", "--verbosity=0", "--command", count).stdout == "0\n"
