"""`crowdveil backup` and `restore`, on whichever database the tests use."""

import gc
import subprocess
import zipfile
from io import BytesIO

import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.db import connection
from django_otp.plugins.otp_totp.models import TOTPDevice

from crowdveil.accounts.second_factor import new_recovery_codes
from crowdveil.campaigns.models import DiscardedFile, Photo
from crowdveil.operations.backups import restore_backup, stream_backup, write_backup
from crowdveil.results.public.jobs import publish_page
from tests.dashboard.people import Publisher
from tests.dashboard.scenes import add_one_of_everything
from tests.operations.installations import empty_installation, this_installation
from tests.outlets.test_public_page import add
from tests.support.factories import advance, make_site
from tests.support.servers import MANAGE, environment

pytestmark = pytest.mark.django_db(transaction=True)

SURVEY = """
import hashlib
from django.apps import apps
from crowdveil.campaigns.models import Campaign, Photo
for model in apps.get_models():
    print(model.__name__, list(model.objects.order_by("pk").values()))
print([hashlib.sha256(photo.file.read()).hexdigest() for photo in Photo.objects.order_by("pk")])
print("Next:", Campaign.objects.create(name="New").pk)
"""


def crowdveil(settings, *arguments):
    command, env = [*MANAGE, *map(str, arguments)], environment("", **settings)
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)


def use_every_outlet(campaign):
    """Leaves rows in the tables of erasure, the audit log, second factors and the ways out."""
    owner, ids = Publisher(campaign, "owner"), add_one_of_everything(campaign)
    add(make_site(campaign), *[{"level": 60}] * 3)
    advance(campaign, days=3)
    page = {"enabled": True, "licence": "CC0-1.0", "questions": ["level"]}
    owner.api("patch", "public-page", page, headers={"Idempotency-Key": "once"})
    publish_page(campaign.pk)
    owner.api("delete", f"readings/{ids['reading_id']}")
    owner.api("get", "readings?changed_since=1970-01-01")
    TOTPDevice.objects.create(user=owner.user)
    new_recovery_codes(user=owner.user)
    DiscardedFile.objects.create(name="photos/left.jpg")


@pytest.mark.slow
def test_a_restored_installation_has_every_row_and_photo(campaign, tmp_path, capsys):
    use_every_outlet(campaign)
    wanted = """ApiKey AuditEntry BatchedReading DeletedReading Delivery DiscardedFile Feed
        PublicBatch PublicPage Receipt RecoveryCode TOTPDevice Webhook"""
    assert {x.__name__ for x in apps.get_models() if x.objects.exists()} >= set(wanted.split())
    file = tmp_path / "backup.zip"
    assert "1 stored file" in crowdveil(this_installation(), "backup", file).stdout
    assert file.stat().st_mode & 0o777 == 0o600
    exec(SURVEY, {})
    original = capsys.readouterr().out

    with empty_installation(tmp_path / "new") as new:
        assert crowdveil(new, "restore", file).stderr == ""
        assert crowdveil(new, "shell", "--verbosity=0", "--command", SURVEY).stdout == original


@pytest.mark.slow
def test_a_backup_through_pipes_leaves_no_copy_and_works_again(campaign, tmp_path, capsys):
    def piped(settings, command, given=None):
        env = environment("", **settings, TMPDIR=str(scratch))
        return subprocess.run(
            [*MANAGE, command, "-"], env=env, cwd=scratch, input=given, capture_output=True
        )

    (scratch := tmp_path / "scratch").mkdir()
    add_one_of_everything(campaign)
    first, second = (piped(this_installation(), "backup") for _ in range(2))
    assert (first.returncode, second.returncode) == (0, 0)
    exec(SURVEY, {})
    original = capsys.readouterr().out

    with empty_installation(tmp_path / "new") as new:
        assert b"the input is damaged" in piped(new, "restore", second.stdout[:-100]).stderr
        assert piped(new, "restore", second.stdout).stderr == b""
        assert crowdveil(new, "shell", "--verbosity=0", "--command", SURVEY).stdout == original
    assert list(scratch.iterdir()) == []


def test_a_backup_that_fails_half_way_cannot_pass_for_whole(campaign, monkeypatch):
    def fail(name):
        raise PermissionError(name)

    add_one_of_everything(campaign)
    monkeypatch.setattr(default_storage, "open", fail)
    with pytest.raises(PermissionError):
        stream_backup(output := BytesIO())
    gc.collect()
    assert (output.tell() > 0, zipfile.is_zipfile(output)) == (True, False)


def test_a_restore_waits_for_the_disk_once_before_it_loads_the_rows(
    campaign, tmp_path, monkeypatch
):
    add_one_of_everything(campaign)
    write_backup(file := tmp_path / "backup.zip")
    steps = []
    with monkeypatch.context() as patch:
        patch.setattr(connection.introspection, "table_names", list)
        for step in ("os.fsync", "os.sync", "crowdveil.operations.backups.load_database"):
            patch.setattr(step, lambda *_, step=step: steps.append(step.rpartition(".")[2]))
        assert restore_backup(file) == 2
    assert steps == ["sync", "load_database"]


def test_neither_command_overwrites_anything(campaign, tmp_path):
    write_backup(file := tmp_path / "backup.zip")
    with pytest.raises(ValueError, match="exists already"):
        write_backup(file)
    with pytest.raises(ValueError, match="not empty"):
        restore_backup(file)


def test_a_lost_photo_is_named_and_the_rest_is_kept(campaign, tmp_path):
    add_one_of_everything(campaign)
    lost = Photo.objects.first().file
    lost.storage.delete(lost.name)
    assert write_backup(tmp_path / "backup.zip") == (1, [lost.name])


def test_a_damaged_or_foreign_file_is_refused(campaign, tmp_path, monkeypatch):
    write_backup(file := tmp_path / "backup.zip")
    monkeypatch.setattr(connection.introspection, "table_names", list)
    whole = file.read_bytes()
    for damaged in (whole[:-100], whole[:200] + bytes(50) + whole[250:]):
        file.write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged"):
            restore_backup(file)
    zipfile.ZipFile(file, "w").close()
    with pytest.raises(ValueError, match="not a backup from"):
        restore_backup(file)
    monkeypatch.undo()
