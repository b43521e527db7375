"""Fills what a file has no column for, but its other columns imply."""

from collections import Counter
from dataclasses import replace

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.lexicon.words import name_of
from tuva_dq_assets.proposal.choices import Choice, Proposal, Question, as_sql, as_text
from tuva_dq_assets.proposal.evidence import day_of_month
from tuva_dq_assets.proposal.identifiers import find_identifiers
from tuva_dq_assets.proposal.shapes import SHAPES

# The loader reads these unasked.
_PLAIN_FORMATS = ("%Y-%m-%d", "%Y%m%d", "%Y/%m/%d", "%d-%b-%Y", "%d%b%Y", "%b %d, %Y", "%d %b %Y")
_OF_A_PERIOD = frozenset(
    ["year", "month", "enrollment", "coverage", "member", "start", "date", "period", "reporting", "submission"]
)


def complete(proposal: Proposal) -> None:
    for step in (
        find_identifiers,
        _people,
        _lines,
        _claim_type,
        _claim_dates,
        _code_types,
        _enrollment,
        _date_format,
    ):
        step(proposal)
    for name in [each for each in proposal.choices if each.startswith("procedure_date_")]:
        # Without its code, it is the date of a HCPCS code.
        if name.replace("_date_", "_code_") not in proposal.choices:
            del proposal.choices[name]
    if died := proposal.choices.get("death_date"):
        proposal.fill("death_flag", Choice(f"case when {died.sql} is null then 0 else 1 end"))
    for key in (each.name for each in proposal.table.columns if each.is_primary_key):
        if key not in (*proposal.choices, *proposal.questions, "data_source", "payer", "plan"):
            proposal.questions[key] = Question("It is part of the key, and no column's name fits.", [])


def _people(proposal: Proposal) -> None:
    for first, second in (("person_id", "member_id"), ("person_id", "patient_id")):
        for target, other in ((first, second), (second, first)):
            if other in proposal.choices:
                proposal.fill(target, proposal.choices[other])
            elif other in proposal.questions and proposal.has(target) and target not in proposal.choices:
                proposal.questions.setdefault(target, proposal.questions[other])


def _lines(proposal: Proposal) -> None:
    if not (claim := proposal.column("claim_id")):
        return
    if proposal.table.name == "pharmacy_claim" or not proposal.layout.within(claim, claim):
        is_single = not proposal.layout.within(claim, claim)
        doubt = (
            ""
            if is_single
            else "no column numbers the lines, and some claims have several rows: they will fail the key"
        )
        proposal.fill("claim_line_number", Choice("1", doubt=doubt, note="each claim has one row" if is_single else ""))
    else:
        doubt = "no column numbers the lines. Numbered so, a line that is sent twice does not fail the key"
        proposal.fill("claim_line_number", Choice(f"row_number() over (partition by {as_sql(claim)})", doubt=doubt))


def _claim_type(proposal: Proposal) -> None:
    def filled(target: str) -> str | None:
        column = proposal.column(target)
        return column if column and proposal.layout.values[column] else None

    billed = next(filter(None, map(filled, ("bill_type_code", "revenue_center_code"))), None)
    place = filled("place_of_service_code")
    asked = proposal.questions.pop("claim_type", None) if billed else None
    if billed:
        sql = f"case when {as_sql(billed)} is null then 'professional' else 'institutional' end"
        proposal.fill(
            "claim_type", Choice(sql, doubt=f"only an institution sends {billed}", note=asked.text if asked else "")
        )
    elif place:
        doubt = f"no column names it, and the file has {place} but no bill type"
        proposal.fill("claim_type", Choice("'professional'", doubt=doubt))


def _claim_dates(proposal: Proposal) -> None:
    """A claim spans its lines, and a line without dates of its own has its claim's."""
    choices, claim = proposal.choices, proposal.column("claim_id")
    if (day := choices.get("claim_line_start_date")) and not {"claim_end_date", "claim_line_end_date"} & {*choices}:
        proposal.fill("claim_line_end_date", replace(day, doubt=day.doubt or "it is the file's only service date"))
    for end, extreme in (("start", "min"), ("end", "max")):
        whole, line = f"claim_{end}_date", f"claim_line_{end}_date"
        if own := choices.get(line):
            column = str(own.column)
            formats = proposal.layout.values[column].date_formats
            if claim and formats and any(len({*cells} - {None}) > 1 for cells in proposal.layout.within(claim, column)):
                day_of = f"try_strptime(regexp_replace({own.sql}, '[T :]\\d+:.*', ''), {as_text(formats[0])})"
                is_timed = any(":" in value for value in proposal.layout.values[column].counts)
                day_of = day_of if is_timed else f"try_strptime({own.sql}, {as_text(formats[0])})"
                own = replace(own, sql=f"{extreme}({day_of}) over (partition by {as_sql(claim)})")
            proposal.fill(whole, own)
        elif whole in choices:
            proposal.fill(line, choices[whole])
        elif line in proposal.questions and whole not in choices:
            proposal.questions.setdefault(whole, proposal.questions[line])


def _code_types(proposal: Proposal) -> None:
    """Where a type column cannot be read, the codes' own shape says more."""

    def typed(target: str, code: str, sql: str, doubt: str = "") -> None:
        proposal.questions.pop(target, None)
        if (named := proposal.column(target)) and not proposal.layout.values[named]:
            del proposal.choices[target]
        proposal.fill(target, Choice(f"case when {as_sql(code)} is not null then {sql} end", doubt=doubt))

    values = proposal.layout.values
    for target, first in (
        ("diagnosis_code_type", "diagnosis_code_1"),
        ("primary_diagnosis_code_type", "primary_diagnosis_code"),
    ):
        if code := proposal.column(first):
            old = values[code].share(lambda value: value[0].isdigit())
            if 0.02 < old < 0.5:
                sql = f"if({as_sql(code)} < 'A', 'icd-9-cm', 'icd-10-cm')"
                typed(
                    target,
                    code,
                    sql,
                    f"{old:.0%} of {code} start with a digit, as only ICD-9 codes do; its V and E codes are missed",
                )
            else:
                typed(target, code, "'icd-9-cm'" if old >= 0.5 else "'icd-10-cm'")
    if code := proposal.column("procedure_code_1"):
        is_old = values[code].share(lambda value: len(value) < 7) > 0.5
        typed("procedure_code_type", code, "'icd-9-pcs'" if is_old else "'icd-10-pcs'")
    if code := proposal.column("drg_code"):
        named = {"ms", "apr"} & name_of(code).words
        typed(
            "drg_code_type",
            code,
            "'apr-drg'" if "apr" in named else "'ms-drg'",
            "" if named else "no column says which grouper",
        )


def _enrollment(proposal: Proposal) -> None:
    """A file with a row for each member and month."""
    layout, start = proposal.layout, proposal.column("enrollment_start_date")
    if proposal.table.name != "eligibility" or "enrollment_end_date" in proposal.choices:
        return
    periods = {
        name: name_of(name).words
        for name in layout.columns
        if name_of(name).words <= _OF_A_PERIOD and layout.values[name]
    }
    months = [name for name in ([start] if start else periods) if layout.values[name].are("month")]
    years = [name for name, words in periods.items() if "year" in words and layout.values[name].are("year")]
    numbers = [
        name for name, words in periods.items() if "month" in words and layout.values[name].share(_is_month) == 1
    ]
    if len(months) == 1:
        column, year_month = months[0], f"replace({as_sql(months[0])}, '-', '')"
    elif len(years) == len(numbers) == 1 and not start:
        column, year_month = years[0], f"{as_sql(years[0])} || lpad({as_sql(numbers[0])}, 2, '0')"
    else:
        return
    for target in ("enrollment_start_date", "enrollment_end_date"):
        proposal.questions.pop(target, None)
        sql = day_of_month(year_month, is_last="end" in target)
        proposal.fill(target, Choice(sql, column, "each row seems to be one month of enrollment"))


def _is_month(value: str) -> bool:
    return bool(SHAPES["line"].fits(value)) and 1 <= float(value) <= 12


def _date_format(proposal: Proposal) -> None:
    """It is written down, so that a small file, whose days decide nothing, is read as this one is."""
    dated = (each.name for each in proposal.table.columns if each.family in (Family.DATE, Family.TIMESTAMP))
    readings = [proposal.layout.values[column].date_formats for name in dated if (column := proposal.column(name))]
    if unusual := [formats for formats in readings if formats and formats[0] not in _PLAIN_FORMATS]:
        decided = Counter(formats[0] for formats in unusual if not formats[1:])
        chosen = decided.most_common(1)[0][0] if decided else unusual[0][0]
        doubt = "" if decided else "no day is above 12, so the day could come first"
        proposal.date_format = Choice(chosen, doubt=doubt)
