import json
import random
import resource
import stat
import zipfile
from pathlib import Path

import pytest
from sqlalchemy import select, update

from gripewatch.demo.reviews import CRASH_COMPLAINTS
from gripewatch.operations.backups.archive import MANIFEST
from gripewatch.operations.backups.saving import back_up
from gripewatch.operations.deleting import delete_review
from gripewatch.operations.incidents import close, list_incidents
from gripewatch.operations.reviews import search_reviews
from gripewatch.operations.searching import ReviewFilter
from gripewatch.operations.status import app_statuses
from gripewatch.stack import programs
from gripewatch.stack import servers as embedded
from gripewatch.stack.lone_database import reachable_database
from migrations.upgrade import upgrade
from models.errors import BadInputError, GripewatchError
from models.settings import settings
from models.tables.incidents import Delivery
from tests.pipeline import ago, configure, notice_types, push, rows, run
from tests.running import gripewatch
from tests.stored.support import (
    FIRST_BACKUP,
    administer,
    assert_counts_are_exact,
    burst,
    command,
    contents,
    new_database,
    restore_file,
    schema,
    sequences,
    settle,
    sql,
    using,
)

DEBIANS = sorted(Path("/usr/lib/postgresql").glob("1[4-7]/bin/initdb"))


@pytest.fixture
def backup(lived_in, tmp_path):
    back_up(tmp_path / "a backup")
    return tmp_path / "a backup"


def everything():
    return contents(), sequences(), schema()


def rewritten(backup, change):
    """With sound checksums."""
    with zipfile.ZipFile(backup) as old:
        members = {name: old.read(name) for name in old.namelist()}
    manifest = json.loads(members[MANIFEST])
    change(manifest, members)
    with zipfile.ZipFile(backup, "w") as new:
        for name, content in (members | {MANIFEST: json.dumps(manifest)}).items():
            new.writestr(name, content)


def test_everything_comes_back_and_work_goes_on_without_a_second_page(lived_in, servers, tmp_path):
    configure(keep_days=400)
    delete_review("wallet", 1)
    push([{"text": "Waiting to be scored", "created_at": ago().isoformat()}])
    before, told = everything(), notice_types()
    back_up(tmp_path / "backup")
    assert stat.S_IMODE((tmp_path / "backup").stat().st_mode) == 0o600
    with new_database(servers):
        assert restore_file(tmp_path / "backup") == 0
        assert everything() == before
        burst(1)
        settle()
        assert notice_types() == told
        assert_counts_are_exact()


def test_a_backup_is_one_moment_while_reviews_arrive(lived_in, servers, tmp_path):
    before, arrivals = contents(), iter(range(1, 1000))
    back_up(tmp_path / "backup", lambda _: burst(next(arrivals)))  # after each table
    assert contents() != before
    with new_database(servers):
        restore_file(tmp_path / "backup")
        assert contents() == before


@pytest.mark.skipif(not DEBIANS, reason="Debian's postgresql is not installed")
def test_to_an_older_postgres_as_a_plain_user_and_back(backup, servers, tmp_path, monkeypatch):
    before = everything()
    older = int(DEBIANS[0].parts[-3])
    monkeypatch.setenv("GRIPEWATCH_HOME", str(tmp_path / "older"))
    monkeypatch.setattr(embedded, "server_programs", {older: DEBIANS[0].parent}.__getitem__)
    monkeypatch.setattr(embedded, "POSTGRES_MAJOR", older)
    with using(""), reachable_database(create=True):
        administer(
            url := settings().database_url(),
            "CREATE ROLE plain LOGIN",
            "CREATE DATABASE own OWNER plain",
            "ALTER ROLE plain SET datestyle = 'SQL, DMY'",
            "ALTER ROLE plain SET timezone = 'Asia/Kolkata'",
            "ALTER ROLE plain SET extra_float_digits = -5",
        )
    # As a later gripewatch would, with another default: the data is opened by the major that wrote it.
    monkeypatch.setattr(embedded, "POSTGRES_MAJOR", programs.POSTGRES_MAJOR)
    with using(""), reachable_database(), using(url.replace("gripewatch@/postgres", "plain@/own")):
        assert sql("SELECT current_setting('server_version_num')::int / 10000") == [(older,)]
        for replace in False, True:
            restore_file(backup, replace)
            assert everything() == before
        back_up(backup)
    with new_database(servers):
        restore_file(backup)
        assert everything() == before


def test_on_a_new_machine_where_nothing_runs(backup, tmp_path, monkeypatch):
    before = contents()
    monkeypatch.setenv("GRIPEWATCH_HOME", str(tmp_path / "new home"))
    with using(""):
        with pytest.raises(GripewatchError, match="there is no database"):
            command("migrate")
        command("restore", backup)
        assert not (tmp_path / "new home/postgres/data/postmaster.pid").exists()
        with reachable_database():
            assert contents() == before


def test_data_is_replaced_only_when_asked_and_a_users_own_table_stays(backup, servers):
    sql("CREATE TABLE mine AS SELECT 1")
    before = contents()
    burst(2)
    with pytest.raises(BadInputError, match=r"holds 2 apps \(notes, wallet\) and 1 token .* --replace"):
        restore_file(backup)
    with pytest.raises(BadInputError, match="add --yes"):
        command("restore", backup, "--replace")
    command("restore", backup, "--replace", "--yes")
    assert contents() == before
    with new_database(servers):
        upgrade()
        restore_file(backup)


def test_what_was_told_since_the_backup_is_not_told_again(lived_in, tmp_path):
    run(update(Delivery).values(state="waiting", sent_at=None))
    back_up(tmp_path / "backup")
    close(list_incidents("wallet", 1)[0]["id"], as_false=False)
    crashes = burst(12, phrases=CRASH_COMPLAINTS)
    settle()
    run(update(Delivery).values(state="sent", sent_at=ago()))
    told, incidents = notice_types(), list_incidents("wallet", 5)
    assert told.count("incident.opened") == 2
    assert restore_file(tmp_path / "backup", replace=True) == 0
    assert list_incidents("wallet", 5) == incidents
    burst(1)
    settle()  # before the lost reviews come again
    assert push(crashes).new == len(crashes)
    settle()
    assert [kind for kind in notice_types() if kind != "incident.updated"] == [
        kind for kind in told if kind != "incident.updated"
    ]
    assert "incident.opened" not in rows(select(Delivery.body["type"].astext).filter_by(state="waiting"))


def test_a_backup_of_the_first_format_restores(servers):
    with new_database(servers):
        restore_file(FIRST_BACKUP)
        assert [(app["name"], app["reviews"], app["scored"]) for app in app_statuses()] == [("wallet", 30, 30)]
        assert search_reviews("wallet", ReviewFilter(q="crashes"), 5).reviews
        assert_counts_are_exact()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest, _: manifest.update(revision="9999"), "newer gripewatch"),
        (lambda manifest, _: manifest.update(format=2, tables="another shape"), "newer gripewatch"),
        (lambda _, members: members.pop("reviews.copy"), "damaged"),
        (lambda manifest, _: manifest["tables"].pop(), "not those of revision"),
        (lambda manifest, _: manifest["tables"][0]["columns"].append('x") FROM'), "not those of revision"),
        (lambda _, members: members.update({"scores.copy": b""}), "has 0 rows of scores"),
        (lambda _, members: members.update({"scores.copy": b"nonsense\n"}), "nothing was changed. Postgres"),
    ],
)
def test_a_wrong_backup_changes_nothing(backup, change, message):
    burst(2)
    before = everything()
    rewritten(backup, change)
    with pytest.raises(GripewatchError, match=message):
        restore_file(backup, replace=True)
    assert everything() == before


def test_cut_damaged_and_foreign_files_are_refused(backup, tmp_path):
    whole, chance = backup.read_bytes(), random.Random(1)
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as other:
        other.writestr("a.txt", "a")
    cases = [(whole[: chance.randrange(4, len(whole))], "cut short") for _ in range(20)]
    cases += [(whole[:at] + bytes(50) + whole[at + 50 :], "damaged") for at in range(9000, len(whole) - 9000, 19_999)]
    cases += [(each, "no gripewatch backup") for each in (b"", b"PGDMP\x01", (tmp_path / "other.zip").read_bytes())]
    for content, message in cases:
        backup.write_bytes(content)
        with pytest.raises(BadInputError, match=message):
            restore_file(backup, replace=True)


def test_a_backup_that_fails_leaves_the_earlier_one_and_no_other_file_is_overwritten(backup, tmp_path):
    earlier = backup.read_bytes()
    full = gripewatch(
        "backup", backup, expect=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
    )
    assert "cannot write" in full.stderr
    assert (list(tmp_path.iterdir()), backup.read_bytes()) == ([backup], earlier)
    (tmp_path / "gripewatch.yaml").write_text("apps: []")
    for name in "gripewatch.yaml", ".", "absent/backup":
        with pytest.raises(BadInputError):
            back_up(tmp_path / name)
