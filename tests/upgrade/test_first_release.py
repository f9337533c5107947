"""What version 0.1.0 stored opens whole, and what it handed out still works.

The tests share their installations, so each one changes only a worker or a campaign of its own.
They use public interfaces alone, and so hold whatever becomes of the tables and the modules.
"""

import ast
import csv
import inspect
import re
from decimal import Decimal
from pathlib import Path

import httpx
import pytest
from django.db.migrations.loader import MigrationLoader

from benchmarks.services import wait_for
from tests.support.servers import crowdveil, serving
from tests.upgrade.recording import bearer, differences

pytestmark = pytest.mark.slow


def publisher(http, seeded, campaign):
    """Calls the API of one campaign with the owner's key."""
    base = f"/api/v1/campaigns/{seeded.secrets['campaigns'][campaign]}"

    def call(method, path="", body=None):
        key = bearer(seeded.secrets["keys"]["owner"])
        return http.request(method, base + path, json=body, headers=key).raise_for_status()

    return call


def account(http, seeded, name):
    token = seeded.secrets["phones"][name]["token"]
    return http.get("/api/v1/phone/account", headers=bearer(token))


def money(earnings):
    return tuple(earnings[name] for name in ("paid", "owed", "pending"))


def test_released_migrations_are_unchanged(release):
    """But for the modules of the functions that they name, which may move."""

    def steps(file):
        source = re.sub(r"(?m)^import crowdveil.*\n", "", Path(file).read_text())
        return ast.dump(ast.parse(re.sub(r"crowdveil(\.\w+)+\.", "", source)))

    today = MigrationLoader(None).disk_migrations
    released = list(release.root.glob("platform/crowdveil/*/migrations/0*.py"))
    assert len(released) == 3
    for file in released:
        migration = today[file.parents[1].name, file.stem]
        assert steps(inspect.getfile(type(migration))) == steps(file), file.name


def test_the_release_filled_every_table(release, seeded):
    assert Path(seeded.code).is_relative_to(release.root)
    assert len(seeded.rows) == 25
    assert [table for table, rows in seeded.rows.items() if not rows] == []
    readings = seeded.answers["owner /api/v1/campaigns/1/readings"]["body"]["results"]
    assert {one["state"] for one in readings} == {"submitted", "approved", "rejected", "surplus"}


def test_the_comparison_allows_only_new_keys():
    before = {"rows": [{"id": 1, "owed": "2.50"}]}
    assert not list(differences(before, {"rows": [{"id": 1, "owed": "2.50", "new": 0}]}))
    for rows in ([], [{"id": 1}], [{"id": 1, "owed": "2.5"}], before["rows"] * 2, None):
        assert list(differences(before, {"rows": rows}))


def test_every_answer_is_as_it_was(seeded, upgraded):
    assert list(differences(seeded.answers, upgraded.answers)) == []


def test_old_campaigns_keep_their_sites_private_and_new_ones_list_them(seeded, upgraded):
    key = bearer(seeded.secrets["keys"]["owner"])
    old = upgraded.http.get("/api/v1/campaigns", headers=key).json()["results"]
    assert {campaign["site_starts"] for campaign in old} == {False}
    new = upgraded.http.post("/api/v1/campaigns", json={"name": "New"}, headers=key).json()
    assert new["site_starts"]
    upgraded.http.delete(f"/api/v1/campaigns/{new['id']}", headers=key).raise_for_status()


def test_exported_logs_are_read(seeded, tmp_path):
    """One day is too few to replay, which the command can tell only once it has read them all."""
    assert list(seeded.folder.glob("logs/weights/*.safetensors"))
    refusal = crowdveil(tmp_path, "what-if", seeded.folder / "logs").stderr
    assert f"ppo {seeded.secrets['weights']}" in refusal
    assert "Run a trial" in refusal


def test_keys_and_tokens_admit_only_those_whom_they_did(upgraded):
    refused = {
        asked.split()[0] for asked, answer in upgraded.answers.items() if answer["status"] == 401
    }
    assert refused == {"revoked", "erased"}


def test_a_password_signs_in(seeded, upgraded):
    with httpx.Client(base_url=upgraded.http.base_url, timeout=60, trust_env=False) as browser:
        form = {"csrfmiddlewaretoken": browser.get("/account/login/").cookies["csrftoken"]}
        form |= {"username": "admin", "password": seeded.secrets["password"]}
        assert (
            "Lärm, Wien" in browser.post("/account/login/", data=form, follow_redirects=True).text
        )


def test_a_publisher_stays_signed_in(seeded, opened):
    cookie = {"Cookie": f"sessionid={seeded.secrets['session']}"}
    assert "Lärm, Wien" in opened.http.get("/", headers=cookie).text


def test_links_that_were_sent_still_invite_and_used_ones_do_not(seeded, upgraded):
    assert "Lärm, Wien" in upgraded.http.get(seeded.secrets["colleague_link"]).text
    used = {"code": seeded.secrets["invitations"]["used"]}
    assert upgraded.http.post("/api/v1/phone/invitation", json=used).status_code == 404


def test_a_recovery_code_moves_the_account(release, seeded, upgraded):
    before = seeded.secrets["phones"]["moving"]
    new = release.phone(
        upgraded.http, upgraded.phones / "new.db", "recover", before["recovery_code"]
    )
    assert new["profile"]["earnings"]["claim_code"] == before["claim_code"]
    assert money(new["profile"]["earnings"]) == ("3.30", "4.05", "0.00")
    assert new["places"] == 1
    assert account(upgraded.http, seeded, "moving").status_code == 401


def test_an_outbox_is_sent_and_a_reading_that_had_arrived_is_stored_once(release, seeded, upgraded):
    before = account(upgraded.http, seeded, "offline").json()["earnings"]
    assert money(before) == ("2.10", "2.00", "1.30")
    sent = release.phone(upgraded.http, upgraded.phones / "offline.db", "send_outbox")
    assert len(sent["waiting"]) == 2
    assert sent["left"] == []
    receipts = [(receipt["id"], receipt["state"]) for receipt in sent["receipts"]]
    assert receipts == [(reading_id, "submitted") for reading_id in sent["waiting"]]
    assert sent["profile"]["earnings"]["readings"] == before["readings"] + 1
    assert money(sent["profile"]["earnings"]) == ("2.10", "2.00", "3.00")


def test_an_open_offer_is_accepted_and_a_waiting_reading_is_paid(seeded, upgraded):
    http, token = upgraded.http, bearer(seeded.secrets["phones"]["regular"]["token"])
    (offer,) = seeded.answers["regular /api/v1/phone/offers"]["body"]["offers"]
    accepted = http.post(f"/api/v1/phone/offers/{offer['id']}/accept", headers=token).json()
    assert (accepted["state"], accepted["reward"]) == ("accepted", "3.00")

    call = publisher(http, seeded, "live")
    waiting = call("GET", "/readings?state=submitted").json()["results"]
    ids = [reading["id"] for reading in waiting if reading["reward"] == "1.15"]
    call("POST", "/readings/review", {"verdict": "approve", "ids": ids})
    assert money(account(http, seeded, "regular").json()["earnings"]) == ("6.15", "1.15", "0.00")


def test_the_last_payout_has_what_was_owed_even_to_an_erased_worker(seeded, upgraded):
    call, phones = publisher(upgraded.http, seeded, "paused"), seeded.secrets["phones"]
    call("PATCH", body={"state": "closed"})
    payout = call("POST", "/payouts").json()
    _, *rows = csv.reader(call("GET", f"/payouts/{payout['id']}.csv").text.splitlines())
    assert {row[0]: Decimal(row[1]) for row in rows} == {
        phones["erased"]["claim_code"]: Decimal("3.30"),
        phones["staying"]["claim_code"]: Decimal("0.40"),
    }
    ledger = call("GET", "/ledger").json()
    assert (ledger["owed"], ledger["paid_out"]) == ("0.00", "7.00")


def test_serve_finishes_queued_work_and_decides_with_uploaded_weights(release, seeded, opened):
    folder, secrets = Path(seeded.settings["DATA_DIR"]), seeded.secrets
    call = publisher(opened.http, seeded, "live")
    messages = list(folder.glob("broker/*/*.message"))
    assert {message.parent.name for message in messages} == {"rounds", "long", "edge"}
    rounds_before = len(call("GET", "/rounds").json()["results"])

    def queued_import():
        key = bearer(secrets["keys"]["owner"])
        return opened.http.get(secrets["imports"]["queued"], headers=key).json()

    with serving(folder, **seeded.settings) as (server, greeting):
        assert "password" not in greeting
        invitation, store = secrets["invitations"]["unused"], opened.phones / "newcomer.db"
        newcomer = release.phone(opened.http, store, "join_and_accept", invitation)
        wait_for(lambda: queued_import()["state"] in ("done", "failed"), "the queued import")
        wait_for(lambda: not any(map(Path.exists, messages)), "the old messages to be taken")
        assert server.poll() is None

    assert (newcomer["profile"]["skills"], newcomer["state"]) == (["sound meter"], "accepted")
    assert queued_import()["result"]["created"] == 3
    rounds = call("GET", "/rounds").json()["results"][rounds_before:]
    deciders = {(one["policy"], one["version"], one["fallback"]) for one in rounds}
    assert deciders == {("ppo", secrets["weights"], "")}


def test_no_order_or_mark_of_the_release_is_left(upgraded):
    assert upgraded.links == []
