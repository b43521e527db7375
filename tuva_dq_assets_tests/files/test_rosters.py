"""`repeats: roster`."""

from tuva_dq_assets_tests.support.loader import MEMBERS, deliver, load, refusal

COLUMNS = {"person_id": "ID", "enrollment_start_date": "SINCE", "enrollment_end_date": "TILL", "data_source": "'a'"}
ENTRY = {"match": "ELIG_*", "repeats": "roster", "columns": COLUMNS}
HEADER = "ID|SINCE|TILL"


def spans():
    return load(ENTRY, MEMBERS).rows("person_id, enrollment_start_date::text, enrollment_end_date::text")


def test_a_later_roster_restates_ends_and_reinstates():
    year = "2024-01-01|2024-12-31"
    first = [f"{name}|{year}" for name in ("back", "dropped", "ended", "late", "stays")]
    deliver("ELIG_202401.txt", HEADER, *first, "stays|2022-01-01|2022-06-30", "never|2024-03-01|")
    deliver("ELIG_202402.txt", HEADER, f"dropped|{year}", "ended|2024-01-01|2024-02-15", f"stays|{year}")
    deliver("ELIG_202404.txt", HEADER, f"back|{year}", "late|2024-04-01|", f"stays|{year}")
    assert spans() == [
        ("back", "2024-01-01", "2024-12-31"),
        ("dropped", "2024-01-01", "2024-03-31"),
        ("ended", "2024-01-01", "2024-02-15"),
        ("late", "2024-01-01", "2024-01-31"),
        ("late", "2024-04-01", None),
        ("stays", "2022-01-01", "2022-06-30"),
        ("stays", "2024-01-01", "2024-12-31"),
    ]


def test_a_member_of_one_weekly_roster_keeps_that_month():
    deliver("ELIG_20240207.txt", HEADER, "a|2024-01-01|", "b|2024-01-01|")
    deliver("ELIG_20240214.txt", HEADER, "a|2024-01-01|")
    assert spans() == [("a", "2024-01-01", None), ("b", "2024-01-01", "2024-02-13")]


def test_a_file_of_changes_does_not_drop_everybody():
    deliver("ELIG_202401.txt", HEADER, *(f"m{each}|2024-01-01|" for each in range(100)))
    deliver("ELIG_202402.txt", HEADER, "m1|2024-01-01|2024-01-31")
    assert "repeats: latest" in refusal(ENTRY, MEMBERS)


def test_a_roster_needs_a_date_in_its_name():
    deliver("ELIG_new.txt", HEADER, "a|2024-01-01|")
    assert "has no date" in refusal(ENTRY, MEMBERS)
