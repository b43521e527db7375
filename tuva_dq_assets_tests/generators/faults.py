"""Faults to plant in a clean feed. `{where}` is the months of the fault, and `{some}` its share of the claims."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    name: str
    kind: str
    table: str
    sql: str
    sizes: tuple[float, ...] = (1,)
    """Shares of the claims, or factors. The first is material."""
    months: str = "some"
    """`some` for one to four, `since` for the last ones, `all`, or `none` if it has no months."""


def copies(changes, among="{where} AND {some}"):
    return f"INSERT INTO {{table}} SELECT * REPLACE (claim_id || 'x' AS claim_id{changes}) FROM {{table}} WHERE {among}"


DROP = "DELETE FROM {table} WHERE {where} AND {some}"
SET = "UPDATE {{table}} SET {} WHERE {{where}} AND {{some}}".format
SCALE = "UPDATE {table} SET paid_amount = paid_amount * {size} WHERE {where}"
FAN_OUT = (
    "INSERT INTO {table} SELECT * REPLACE (claim_line_number + 100 AS claim_line_number) FROM {table} WHERE {where}"
)
INSTITUTIONAL = " AND claim_type = 'institutional'"
PEOPLE = "hash(person_id) % 1000 < 1000 * {size}"
MEDICAL, PHARMACY, ELIGIBILITY = "medical_claim", "pharmacy_claim", "eligibility"
SHARES = (1, 0.5, 0.4, 0.3, 0.2)
OPEN = "coalesce(enrollment_end_date, DATE '9999-12-31')"

FAULTS = [
    Fault("months missing", "volume_drop", MEDICAL, DROP, SHARES),
    Fault("institutional months missing", "volume_drop", MEDICAL, DROP + INSTITUTIONAL, SHARES),
    Fault("pharmacy months missing", "volume_drop", PHARMACY, DROP, SHARES),
    Fault("institutional claims stop", "volume_drop", MEDICAL, DROP + INSTITUTIONAL, SHARES, "since"),
    Fault("inpatient claims stop", "volume_drop", MEDICAL, DROP + " AND bill_type_code = '111'", (1, 0.7), "since"),
    Fault("file loaded twice", "volume_spike", MEDICAL, copies("")),
    Fault("other claims added", "volume_spike", MEDICAL, copies(", 'X' || hcpcs_code[2:] AS hcpcs_code"), (1, 0.7, 0.5, 0.3)),
    Fault("lines fan out", "volume_spike", MEDICAL, FAN_OUT),
    Fault("lines always fan out", "volume_spike", MEDICAL, FAN_OUT, months="all"),
    Fault("claims resubmitted", "duplicate_claims", MEDICAL, copies(""), (0.2, 0.1, 0.05, 0.03, 0.01), "all"),
    Fault("adjustments unresolved", "duplicate_claims", MEDICAL, copies(", paid_amount * 1.1 AS paid_amount"), (0.3, 0.15, 0.08, 0.04), "since"),
    Fault("claims reversed", "reversals", MEDICAL, copies(", -paid_amount AS paid_amount"), (0.2, 0.1, 0.06, 0.03), "all"),
    Fault("paid in cents", "amount_shift", MEDICAL, SCALE, (100,)),
    Fault("paid is the charge", "amount_shift", MEDICAL, SCALE, (3, 2, 1.5, 1.25), "since"),
    Fault("pharmacy paid collapses", "amount_shift", PHARMACY, SCALE, (0.1, 0.3, 0.5, 0.7)),
    Fault("sign reversed", "amount_shift", MEDICAL, SCALE, (-1,)),
    Fault("institutional paid zero", "amount_shift", MEDICAL, SCALE + INSTITUTIONAL, (0,), "all"),
    Fault("total on each line", "header_amount_repeated", MEDICAL, "UPDATE {table} m SET paid_amount = total FROM (SELECT claim_id AS id, sum(paid_amount) AS total FROM {table} GROUP BY ALL) WHERE claim_id = id AND {where} AND {some}" + INSTITUTIONAL, (1, 0.5, 0.3, 0.1), "since"),
    Fault("roster missing", "enrollment_shift", ELIGIBILITY, f"""
        CREATE TABLE cut AS FROM eligibility WHERE {PEOPLE} AND enrollment_start_date <= {{last}} AND {OPEN} >= {{first}};
        DELETE FROM eligibility WHERE person_id IN (SELECT person_id FROM cut);
        INSERT INTO eligibility SELECT * REPLACE ({{first}} - 1 AS enrollment_end_date) FROM cut WHERE enrollment_start_date < {{first}};
        INSERT INTO eligibility SELECT * REPLACE ({{last}} + 1 AS enrollment_start_date) FROM cut WHERE {OPEN} > {{last}};
        DROP TABLE cut""", (0.4, 1, 0.2, 0.12, 0.05)),
    Fault("roster doubled", "enrollment_shift", ELIGIBILITY, f"INSERT INTO eligibility SELECT * REPLACE (person_id || 'x' AS person_id, {{first}} AS enrollment_start_date, {{last}} AS enrollment_end_date) FROM eligibility WHERE {PEOPLE} AND enrollment_start_date <= {{first}} AND {OPEN} >= {{last}}", (1, 0.5, 0.2)),
    Fault("claims begin late", "coverage_mismatch", MEDICAL, DROP, months="until"),
    Fault("enrollment begins late", "coverage_mismatch", ELIGIBILITY, f"DELETE FROM eligibility WHERE {OPEN} <= {{last}}; UPDATE eligibility SET enrollment_start_date = {{last}} + 1 WHERE enrollment_start_date <= {{last}}", months="until"),
    Fault("ids change", "linkage_drop", MEDICAL, "UPDATE {table} SET person_id = '0' || person_id WHERE {where} AND " + PEOPLE, (1, 0.4, 0.2, 0.1, 0.05), "since"),
    Fault("later diagnoses empty", "completeness_shift", MEDICAL, SET("diagnosis_code_2 = NULL, diagnosis_code_3 = NULL, diagnosis_code_4 = NULL"), (1, 0.6, 0.3), "since"),
    Fault("days supply empties", "completeness_shift", PHARMACY, SET("days_supply = NULL"), (1, 0.5, 0.25, 0.1)),
    Fault("revenue codes lose zeros", "code_format", MEDICAL, SET("revenue_center_code = ltrim(revenue_center_code, '0')"), (1, 0.3, 0.1, 0.05), "all"),
    Fault("ten-digit NDCs", "code_format", PHARMACY, SET("ndc_code = ndc_code[2:]"), (1, 0.3, 0.1, 0.05), "since"),
    Fault("NPIs fail their check digit", "code_format", MEDICAL, SET("billing_npi = (billing_npi::BIGINT + 10)::VARCHAR"), (1, 0.3, 0.1, 0.05), "all"),
    Fault("blanks for null", "placeholder_values", MEDICAL, SET("rendering_npi = ''"), (0.3, 0.1, 0.05, 0.01), "all"),
    Fault("births in 1900", "placeholder_values", ELIGIBILITY, "UPDATE eligibility SET birth_date = '1900-01-01' WHERE " + PEOPLE, (0.4, 0.1, 0.05), "none"),
    Fault("one diagnosis as a filler", "placeholder_values", MEDICAL, SET("diagnosis_code_1 = 'R69', diagnosis_code_type = 'icd-10-cm', diagnosis_code_2 = NULL, diagnosis_code_3 = NULL"), (0.9, 0.6, 0.3), "all"),
    Fault("spans never closed", "after_death", ELIGIBILITY, "UPDATE eligibility SET enrollment_end_date = NULL WHERE death_date IS NOT NULL AND " + PEOPLE, (1, 0.5, 0.2), "none"),
    Fault("all paid in cents", "implausible_level", MEDICAL, SCALE, (100, 10, 5, 3), "all"),
    Fault("no institutional claims", "implausible_level", MEDICAL, DROP + INSTITUTIONAL, months="all"),
    Fault("no entitlement reason", "implausible_level", ELIGIBILITY, "UPDATE eligibility SET original_reason_entitlement_code = NULL, medicare_status_code = NULL", months="none"),
]  # fmt: skip


def plant(database, fault, size, first, last):
    """From the day `first` through the day `last`."""
    day = "dispensing_date" if fault.table == PHARMACY else "claim_start_date"
    first, last = f"DATE '{first}'", f"DATE '{last}'"
    where, some = f"{day} BETWEEN {first} AND {last}", f"hash(claim_id) % 1000 < {1000 * size}"
    database.execute(fault.sql.format(table=fault.table, where=where, some=some, size=size, first=first, last=last))


# One fault in each column that Tuva repairs, and one for which it drops rows.
REPAIRABLE = """
    UPDATE medical_claim SET revenue_center_code = ltrim(revenue_center_code, '0'), bill_type_code = '0' || bill_type_code,
        admission_date = NULL, discharge_date = NULL, diagnosis_code_type = 'ICD10', place_of_service_code = place_of_service_code[:1];
    UPDATE medical_claim SET drg_code = NULL, discharge_disposition_code = NULL, diagnosis_code_1 = NULL,
        claim_start_date = NULL, claim_end_date = NULL WHERE claim_line_number = 3;
    UPDATE medical_claim SET plan = NULL WHERE md5(claim_id) < '4'
"""
