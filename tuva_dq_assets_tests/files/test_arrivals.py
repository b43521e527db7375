"""A file's load time is when its content was first seen."""

import gzip
import os
import shutil
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZipFile

import pytest

from tuva_dq_assets_tests.connector.test_connector import BUILT, dbt_build
from tuva_dq_assets_tests.support.commands import tuva_dq
from tuva_dq_assets_tests.support.extracts import ENTRY, WAREHOUSE, check, loaded, map_claims, send
from tuva_dq_assets_tests.support.released import LATEST_RELEASE, release_at

LONG_AGO = datetime(2021, 2, 3, 4, 5, 6)  # noqa: DTZ001
LINES = ("c1|1|P||1", "c2|1|P||2")


def send_long_ago():
    map_claims(ENTRY | {"match": "CLAIMS_*"})
    os.utime(path := send("CLAIMS_1.txt", *LINES), (0, LONG_AGO.replace(tzinfo=UTC).timestamp()))
    return path


def load_times():
    assert check().status == 0
    return dict(loaded("claim_id, ingest_datetime"))


def test_no_way_of_copying_makes_old_content_new():
    path = send_long_ago()
    content, old = path.read_bytes(), {"c1": LONG_AGO, "c2": LONG_AGO}
    assert load_times() == old

    path.unlink()
    with ZipFile("in/again.zip", "w") as archive:
        archive.writestr("CLAIMS_2.txt", content)
    assert load_times() == old

    Path("in/again.zip").unlink()
    send("CLAIMS_3.txt", *reversed(LINES))
    assert load_times() == old

    # The old rows leave the warehouse, so that only their digest can tell when they come back.
    send("CLAIMS_3.txt", "c3|1|P||3")
    assert load_times()["c3"].year > LONG_AGO.year
    Path("in/CLAIMS_1.txt.gz").write_bytes(gzip.compress(content))
    assert load_times().items() > old.items()


@pytest.mark.parametrize("lines", [[LINES[0], "c2|1|P||20"], LINES[:1]])
def test_a_file_with_a_row_changed_or_removed_is_new(lines):
    send_long_ago()
    load_times()
    now = datetime.fromtimestamp(int(send("CLAIMS_1.txt", *lines).stat().st_mtime), UTC)
    assert set(load_times().values()) == {now.replace(tzinfo=None)}


@pytest.mark.parametrize("options", [[], ["--no-publish"]])
def test_a_copied_folder_is_as_stale_as_the_original(options):
    def health(*options):
        rows = tuva_dq("check", "--json", *options).json["table_health"]
        return [row["health_state"] for row in rows if row["input_table_name"] == "medical_claim"]

    send_long_ago()
    with Path("tuva_dq.yml").open("a") as settings:
        settings.write("sources: [{name: a, fresh_within_days: 30}]\n")
    assert health() == ["STALE"]
    shutil.copytree("in", "copy", copy_function=shutil.copyfile)
    assert health("--files", "copy", *options) == ["STALE"]


def test_a_run_as_of_an_earlier_day_is_not_remembered_as_the_load_time():
    send_long_ago()
    check("--as-of", "2020-01-01")
    assert load_times()["c1"] == LONG_AGO


@pytest.mark.slow
def test_files_that_the_latest_release_loaded_keep_their_time(tmp_path_factory):
    path = send_long_ago()
    assert release_at(LATEST_RELEASE, tmp_path_factory.mktemp("release"))("check", "--structural-only").status == 0
    assert (Path(".tuva_dq").stat().st_mode & 0o077, Path(WAREHOUSE.url).stat().st_mode & 0o077) == (0o055, 0o044)
    path.touch()
    send("CLAIMS_2.txt", "c3|1|P||3")
    assert [moment == LONG_AGO for moment in load_times().values()] == [True, True, False]
    assert (Path(".tuva_dq").stat().st_mode & 0o077, Path(WAREHOUSE.url).stat().st_mode & 0o077) == (0, 0)


@pytest.mark.slow
def test_the_connector_remembers_too():
    path = send_long_ago()
    assert tuva_dq("map", "--dbt", "connector").status == 0
    assert dbt_build().status == 0
    path.rename("in/CLAIMS_2.txt").touch()
    send("CLAIMS_3.txt", "c3|1|P||3")
    assert dbt_build().status == 0
    built = BUILT.sql("SELECT ingest_datetime FROM input_layer.medical_claim ORDER BY claim_id")
    assert [moment == LONG_AGO for (moment,) in built] == [True, True, False]
