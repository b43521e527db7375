"""Cuts one feed at several dates, as a payer's successive deliveries."""

from datetime import date, timedelta

SERVICE_DATES = {"medical_claim": "claim_start_date", "pharmacy_claim": "dispensing_date"}
WINDOWS = ("by service date", "by paid date", "with whole spans")


def cut(after, start=date.min, window=WINDOWS[0]):
    """SQL that makes each table from `clean_<table>`, as it was known before the day `after`, from the day `start` on.

    A fifth of those who joined or left in the last two months are not known to have yet.
    """
    last, is_late = after - timedelta(1), "md5(person_id) < '33'"
    known = f"IF({is_late}, (DATE '{after}' - INTERVAL 2 MONTH)::DATE, DATE '{after}')"
    clipped = date.min if window == "with whole spans" else start
    roster = f"""
        CREATE OR REPLACE TABLE eligibility AS SELECT * REPLACE (
            greatest(enrollment_start_date, DATE '{clipped}') AS enrollment_start_date,
            IF(enrollment_end_date < {known} - 1, enrollment_end_date, NULL) AS enrollment_end_date,
            IF(death_date < {known} - 1, death_date, NULL) AS death_date
        )
        FROM clean_eligibility WHERE enrollment_start_date < {known} AND coalesce(enrollment_end_date, '{last}') >= '{start}';
    """
    return roster + "".join(
        f"""CREATE OR REPLACE TABLE {table} AS FROM clean_{table}
        WHERE paid_date < '{after}' AND {"paid_date" if window == "by paid date" else day} >= '{start}';"""
        for table, day in SERVICE_DATES.items()
    )
