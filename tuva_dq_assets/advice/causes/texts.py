"""The rewrites of a text column."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial

from sqlglot import exp

from tuva_dq_assets.advice.causes.rewrite import Rewrite, typed
from tuva_dq_assets.advice.causes.words import RIVAL_TYPES
from tuva_dq_assets.engine.view import View, sql
from tuva_dq_assets.warehouse.sql import Expression, literal

WIDTHS = {
    **dict.fromkeys(("place_of_service_code", "discharge_disposition_code", "dual_status_code"), 2),
    **dict.fromkeys(("rendering_tin", "billing_tin", "social_security_number"), 9),
    **dict.fromkeys(("hcpcs_code", "zip_code"), 5),
    "drg_code": 3,
    "revenue_center_code": 4,
    "ndc_code": 11,
}
# How a short value shows that it has lost its end or its beginning, and not its zeros.
_CUT = {
    **dict.fromkeys(("rendering_tin", "billing_tin", "social_security_number"), "LENGTH(:text) < 7"),
    "hcpcs_code": "LENGTH(:text) = 4 AND :text NOT LIKE '1%'",
    "zip_code": "LENGTH(:text) < 4",
}
_SELDOM_BEGIN_WITH_ZERO = ("place_of_service_code", "drg_code", "hcpcs_code")
_WITHOUT_DECIMAL = "CASE WHEN :text LIKE '%.0' THEN LEFT(:text, LENGTH(:text) - 2) ELSE :text END"
_CLEANINGS = {
    "TRIM(:text)": "has spaces around its values",
    "UPPER(:text)": "is not in upper case",
    "LOWER(:text)": "is not in lower case",
    "UPPER(TRIM(:text))": "has spaces around its values, and is not in upper case",
    "LOWER(TRIM(:text))": "has spaces around its values, and is not in lower case",
    "REPLACE(:text, '-', '')": "has dashes",
    "REPLACE(:text, ' ', '')": "has spaces",
    "REPLACE(:text, '\"', '')": "has kept its quotation marks",
    "REPLACE(:text, '''', '')": "has apostrophes",
    "REPLACE(:text, CHR(13), '')": "has kept the end of its line",
    _WITHOUT_DECIMAL: "was read as a decimal number",
}
_NDC_SEGMENTS = """REPLACE(CASE
    WHEN :text LIKE '____-____-__' THEN '0' || :text
    WHEN :text LIKE '_____-___-__' THEN REPLACE(LEFT(:text, 6), '-', '0') || RIGHT(:text, 6)
    WHEN :text LIKE '_____-____-_' THEN LEFT(:text, 10) || '0' || RIGHT(:text, 1)
    ELSE :text END, '-', '')"""
_COULD_BE_PADDED = """(LENGTH(:text) <= :width AND ASCII(:text) BETWEEN 48 AND 57 AND :text NOT LIKE '%.%'
    AND :text NOT LIKE '%-%' AND :text NOT LIKE '% %')"""
_ICD_10_BEGAN = "CAST('2015-10-01' AS DATE)"
_SERVICE_ENDS = ("claim_end_date", "encounter_end_date", "recorded_date", "procedure_date")


def cleanings(view: View, name: str) -> Iterator[Rewrite]:
    text = typed(view, name)

    def rewrite(template: str, mistake: str, veto: Expression | None = None) -> Rewrite:
        return Rewrite(view, {name: sql(template, text=text)}, f"{name} {mistake}", veto)

    yield from (rewrite(*each) for each in _CLEANINGS.items())
    # Without its dot, 450.0 would look like another code.
    is_number = None if name.startswith(("diagnosis", "procedure", "source")) else text.like("%.0")
    yield rewrite("REPLACE(:text, '.', '')", "has dots", is_number)
    yield rewrite("TRIM(LEADING '0' FROM :text)", "has leading zeros", sql("REPLACE(:text, '0', '') = ''", text=text))
    if name == "ndc_code":
        yield rewrite(_NDC_SEGMENTS, "is in the ten-digit form, with dashes")


def paddings(view: View, name: str, width: int) -> Iterator[Rewrite]:
    """LPAD would cut a longer value, and make a code of a blank."""
    text, size = typed(view, name), literal(width)
    mistake = f"{name} has lost its leading zeros"
    trimmed, whole = (sql(template, text=text) for template in ("TRIM(:text)", _WITHOUT_DECIMAL))
    for value, more in ((text, ""), (trimmed, " and has spaces"), (whole, " and was read as a decimal number")):
        padded, could = view.engine.padded(value, width), sql(_COULD_BE_PADDED, text=value, width=size)
        spoils = sql("LENGTH(:text) <> :width AND NOT :could", text=value, width=size, could=could)
        # A ten-digit NDC lacks a zero in one of three places. One that begins with a zero lacks another.
        is_unsure = sql("LENGTH(:text) < 11 AND :text LIKE '0%'", text=value) if name == "ndc_code" else None
        rewrite = partial(Rewrite, view, mistake=mistake + more, doubts=list(_cut_short(name, value)))
        yield rewrite({name: padded}, veto=spoils.or_(is_unsure) if is_unsure else spoils)
        yield rewrite({name: exp.case().when(could.unnest(), padded).else_(text)}, veto=is_unsure)
    shortened = "CASE WHEN LENGTH(:text) = :width + 1 AND :text LIKE '0%' THEN RIGHT(:text, :width) ELSE :text END"
    yield Rewrite(view, {name: sql(shortened, text=text, width=size)}, f"{name} has a leading zero too many")


def _cut_short(name: str, text: Expression) -> Iterator[tuple[Expression, Expression]]:
    """Padded, such a value would look like another code. An id needs no such care: it must then match."""
    if name in WIDTHS:
        of = partial(sql, text=text, width=literal(WIDTHS[name]))
        is_short = of("LENGTH(:text) BETWEEN 1 AND :width - 1")
        yield is_short, of(" OR ".join(filter(None, [":text LIKE '0%'", _CUT.get(name)])))
        if name in _SELDOM_BEGIN_WITH_ZERO:
            yield of("LENGTH(:text) > 0"), is_short


def respelling(view: View, name: str, words: Mapping[str, str]) -> Rewrite:
    """`words` are by the spellings that occur."""
    value = exp.case(text := sql("LOWER(TRIM(:text))", text=typed(view, name)))
    for spelling, word in sorted(words.items()):
        value = value.when(literal(spelling), literal(word))
    rewrite = Rewrite(view, {name: value.else_(typed(view, name))}, f"{name} is not written in the expected words")
    if words.get("icd-10-pcs") == "icd-10-cm" and view.has("diagnosis_code_1"):
        # The type may be true, and the codes those of procedures.
        is_procedure = sql("ASCII(:code) BETWEEN 48 AND 57", code=typed(view, "diagnosis_code_1"))
        return replace(rewrite, doubts=[(text.eq("icd-10-pcs"), is_procedure)])
    if words.get("2") != "female":
        return rewrite
    caveat = "It reads 1 as male and 2 as female, as CMS does. Ask whether the source does too."
    # Where the zeros outnumber the twos, they do not stand for the unknown.
    return replace(rewrite, caveat=caveat, doubts=[(text.isin("0", "2"), text.eq("0"))])


def emptying(view: View, name: str, value: Expression, stand_ins: Collection[object]) -> Rewrite:
    first, *more = map(literal, sorted(stand_ins, key=str))
    is_stand_in = value.isin(first, *more) if more else value.eq(first)
    emptied = exp.case().when(is_stand_in, exp.null()).else_(typed(view, name))
    return Rewrite(view, {name: emptied}, f"{name} holds stand-ins for null", is_blunt=True, excuses=True)


def relabellings(view: View, name: str, words: Collection[str]) -> Iterator[Rewrite]:
    """Of a column that says what another's codes are. `words` are those of its list."""
    kind = typed(view, name)
    rewrite = partial(Rewrite, view, mistake=f"{name} contradicts the shape of its codes")
    for old, new in (pair for pair in RIVAL_TYPES if set(pair) <= set(words)):
        named = partial(sql, kind=kind, old=literal(old), new=literal(new))
        for whens in (":old THEN :new", ":new THEN :old", ":old THEN :new WHEN :new THEN :old"):
            yield rewrite({name: named(f"CASE :kind WHEN {whens} ELSE :kind END")})
        for day in [typed(view, each) for each in _SERVICE_ENDS if view.has(each) and old.startswith("icd")][:1]:
            whens = (
                f"WHEN :kind = :old AND :day >= {_ICD_10_BEGAN} THEN :new WHEN :kind = :new AND :day < {_ICD_10_BEGAN}"
            )
            yield rewrite({name: named(f"CASE {whens} THEN :old ELSE :kind END", day=day)})
    marks = {"bill": "bill_type_code", "revenue": "revenue_center_code", "place": "place_of_service_code"}
    if name == "claim_type" and view.has(*marks.values()):
        by_codes = """CASE
            WHEN :kind = 'professional' AND :bill IS NOT NULL AND :revenue IS NOT NULL THEN 'institutional'
            WHEN :kind = 'institutional' AND COALESCE(:bill, :revenue) IS NULL AND :place IS NOT NULL
            THEN 'professional'
            ELSE :kind END"""
        value = sql(by_codes, kind=kind, **{mark: typed(view, each) for mark, each in marks.items()})
        # A few institutional claims that have lost their codes are not professional ones.
        yield Rewrite(view, {name: value}, f"{name} contradicts the claims' codes", is_blunt=True, excuses=True)
