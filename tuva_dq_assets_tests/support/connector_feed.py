"""One small delivery whose mapping uses every capability, and all the SQL that carries over to other warehouses."""

from pathlib import Path

from tuva_dq_assets_tests.support.claims import configure

AWKWARD = '{{ 1 / 0 }} {% if %} {# it\'s \\ "é" %s :x {'

FILES = {
    "HDR_202401.txt": ["CLM|MBR|STATUS|DOS|Total $", "h1|old|P|1/31/2024|$1,200.50", "h2|m2|D|02/01/2024|5", "h3|m3|P|2/2/2024 3:04:05 PM|(7.00)"],
    "HDR_202402.txt": ["CLM|MBR|STATUS|DOS|Total $", "h1|old|P|1/31/2024|900", "TRAILER|1"],
    "LINE_202401.txt": ["CLM|NBR|CHG", "h1|1|10", "h1|2|20", "h2|1|5", "h3|1|7.00-", "h3|2| 1e2 "],
    "LINE_202402.txt": ["CLM|NBR|CHG", "h1|1|30"],
    "DX_202401.txt": ["CLM|SEQ|DX|TYP", "h1|1|A00|P", "h1|2|B01|S", "h1|2|Z99|A", "h3|01|C02|P"],
    "XREF_202401.txt": ["OLD|NEW|EFF", "old|m0|12/31/2023", "old|m1|01/01/2024"],
    "WIDE_1.csv": ["CLM,MBR,CODE_1,PAID_1,CODE_2,PAID_2", "w1,1001.0,99213,40,99214,60", "w2,1002.0,99215,25,,0.00"],
    "VER_1.txt": ["CLM|ORIG|SEQ|ADJ|PAID", "v1||0||100", "v2|v1|9||80", "v3|v1|10||70", "v4||0||50", "v5|v4|1|V|50"],
    "DELTA_1.txt": ["CLM|ORIG|SEQ|PAID", "d1||0|100", "d2|d1|1|-20"],
    "ADD_202401.txt": ["CLM|PAID", "a1|10000", "a2|3000"],
    "ADD_202402.txt": ["CLM|PAID", "a1|-2000", "a2|-3000"],
    "SQL_202401.txt": ["CLM|YM|{{ day }}|N|FLAG|PAID", "s1|202402|45000|2.5|0|12.5", "s2|202413|x|1,5|y|1", "s3|||||ten"],
    "SQL_202402.txt": ["CLM|YM|{{ day }}|N|FLAG|PAID", "s2|202413|x|1,5|y|2"],
    "SPANS_202401.txt": ["MBR|START|END|BORN", "m1|20240101|20241231|31-Jan-1950", "m2|20240101|20241231|01FEB1960"],
    "SPANS_202403.txt": ["MBR|START|END|BORN", "m1|20240301|20241231|31-Jan-1950"],
    "ROSTER_202401.txt": ["MBR|START|END|BORN", "m1|2024-01-01||", "m2|2024-01-01||"],
    "ROSTER_202402.txt": ["MBR|START|END|BORN", "m1|2024-01-01||"],
    "RX_202401.txt": ["CLM|PAID", "r1|1"],
    "RX_202402.txt": ["CLM|PAID", "r2|2", "r3|3", "a line that is broken"],
}  # fmt: skip

PAID = {
    "joined": 900 - 7,
    "wide": 40 + 60 + 25,
    "versions": 70,
    "changes": 100 - 20,
    "added": 100 - 20,
    "sql": -12.5 - 2,
}
"""Of the medical claims, by source."""


def entry(match, source, columns=None, **more):
    own = {"claim_id": "CLM", "claim_line_number": "1", "paid_amount": "PAID", "data_source": f"'{source}'"}
    return {"match": match, "columns": own | (columns or {}), **more}


JOINED = entry(
    "HDR_*",
    "joined",
    {
        "claim_line_number": "NBR",
        "person_id": "coalesce(NEW, MBR)",
        "claim_start_date": "DOS",
        "paid_amount": 'once("Total $")',
        "charge_amount": "CHG",
        "diagnosis_code_1": "DX_1",
        "diagnosis_code_2": "DX_2",
    },
    join=[
        {"match": "LINE_*", "using": "CLM", "name": "line"},
        {"match": "DX_*", "using": "CLM", "across": "SEQ", "where": "TYP <> 'A'"},
        {"match": "XREF_*", "using": {"MBR": "OLD"}, "order": "EFF", "optional": True},
        {"match": "ABSENT_*", "using": "CLM", "optional": True},
    ],
    where="STATUS <> 'D'",
    repeats="claim",
    date_format="%m/%d/%Y",
)
EXPRESSIONS = {
    "paid_amount": "-try_cast(PAID as double) * 2 / 2",
    "charge_amount": "PAID",
    "allowed_amount": "round(try_cast(N as decimal(9, 2)) * 1.111, 2)",
    "claim_start_date": "try_strptime(YM, '%Y%m')",
    "claim_end_date": "last_day(try_strptime(YM, '%Y%m'))",
    "claim_line_start_date": "min(try_strptime(YM, '%Y%m')) over (partition by CLM)",
    "claim_line_end_date": "date_trunc('year', try_cast(left(YM, 4) || '-' || right(YM, 2) || '-15' as date))",
    "admission_date": "date '1899-12-30' + try_cast(\"{{ day }}\" as integer)",
    "discharge_date": "file_date::date + (length(CLM) - 1) * interval '1' month - interval 1 day",
    "paid_date": "date_trunc('month', file_date::date)",
    "service_unit_quantity": "round(try_cast(N as double))",
    "in_network_flag": "1 - try_cast(FLAG as integer)",
    "claim_type": "if(contains(YM, '02') or starts_with(CLM, 'x'), 'professional', lower('Institutional'))",
    "revenue_center_code": "lpad(FLAG, 4, '0')",
    "hcpcs_code": "concat(upper(FLAG), YM, year(file_date::date))",
    "payer": "split_part(file_name, '_', 1) || split_part(file_name, 'L_', 2) || split_part(CLM, '--', 2)",
    "member_id": "first_value(CLM) over (order by CLM)",
    "copayment_amount": "greatest(try_cast(N as double), least(try_cast(PAID as double), 1), 0)",
    "plan": "'" + AWKWARD.replace("'", "''") + "'",
}
MEMBERS = {"person_id": "MBR", "enrollment_start_date": "START", "enrollment_end_date": "END", "birth_date": "BORN"}
TABLES = {
    "medical_claim": [
        JOINED,
        entry(
            "WIDE_*",
            "wide",
            {"claim_line_number": "line_number", "hcpcs_code": "CODE", "member_id": "MBR"},
            lines={"CODE": "CODE_*", "PAID": "PAID_*"},
        ),
        entry("VER_*", "versions", versions={"of": "ORIG", "order": "SEQ", "void": "ADJ = 'V'"}),
        entry("DELTA_*", "changes", versions={"of": "ORIG", "order": "cast(SEQ as integer)", "add": True}),
        entry("ADD_*", "added", repeats="add", amounts="cents"),
        entry("SQL_*", "sql", EXPRESSIONS, repeats="latest"),
    ],
    "eligibility": [
        {"match": "SPANS_*", "repeats": "months", "columns": MEMBERS | {"data_source": "'joined'"}},
        {"match": "ROSTER_*", "repeats": "roster", "columns": MEMBERS | {"data_source": "'wide'"}},
    ],
    "pharmacy_claim": entry("RX_*", "joined", repeats="all"),
}


def deliver():
    Path("in").mkdir()
    for name, lines in FILES.items():
        Path("in", name).write_text("".join(f"{line}\n" for line in lines))
    configure(files={"dir": "in", "tables": TABLES, "max_reject_rate": 0.25})
