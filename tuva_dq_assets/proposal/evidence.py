"""What a column's values say for or against its being some contract column, and the SQL that would read them."""

from dataclasses import dataclass, replace

from tuva_dq_assets.files.holds import FEW_AMOUNTS
from tuva_dq_assets.lexicon.targets import Target
from tuva_dq_assets.lexicon.words import name_of
from tuva_dq_assets.names import counted
from tuva_dq_assets.proposal.choices import as_sql, as_text
from tuva_dq_assets.proposal.shapes import MOST, SHAPES, Values
from tuva_dq_assets.proposal.value_maps import value_map

MOST_LABELS = 200

_ANYTHING = ("id", "text", "label", "code", "count", "short_code", "line", "money")
# A name such as PROC_CD or PAID fits several columns, which only the values tell apart.
_DECISIVE = ("id", "hcpcs", "procedure", "label", "state", "line")


@dataclass(frozen=True)
class Evidence:
    sql: str
    support: str = ""
    doubt: str = ""
    note: str = ""
    objects: bool = False
    rules_out: bool = False
    """Even if the name fits."""
    is_unreadable: bool = False
    """Loading it would quarantine its rows, or lose its values."""
    is_specific: bool = False
    """Whether few other columns have such values."""


def weigh(name: str, target: Target, column: str, values: Values) -> Evidence:
    sql = as_sql(column)
    if not values:
        return Evidence(sql, note="it is empty in the sample")
    if name == "in_network_flag" and name_of(column).words & {"in", "out"} == {"out"}:
        return _turned_round(_of_list(name, sql, values), values)
    if target.shape == "listed":
        return _of_list(name, sql, values)
    if "date" in target.shape:
        return _of_dates(name, target, sql, values)
    shape = SHAPES[target.shape]
    share = 0 if _is_something_else(name, target, values) else values.share(shape.fits)
    if share < MOST:
        doubt = f"only {share:.0%} of its values look like {shape.in_words}"
        is_number = target.shape in ("money", "count", "line")
        rules_out = share < 0.3 and (target.shape in _DECISIVE or bool(values.date_formats) or is_number)
        return Evidence(sql, "", doubt, objects=True, rules_out=rules_out, is_unreadable=is_number or share < 0.3)
    support = f"{share:.0%} of its values look like {shape.in_words}" if shape.fits is not bool else ""
    if target.shape == "money" and may_be_cents(values):
        return Evidence(sql, doubt="its values have no decimals, and may be cents")
    if name == "quantity" and values.share(_has_fraction):
        return Evidence(f"round(try_cast({sql} as double))", support, note="the contract takes whole quantities")
    if target.shape == "month":
        sql = f"replace({sql}, '-', '')" if any("-" in value for value in values.counts) else sql
    return Evidence(sql, support, is_specific=target.shape not in _ANYTHING)


def may_be_cents(values: Values) -> bool:
    return len(values.counts) > FEW_AMOUNTS and not any({*value} & {".", "$"} for value in values.counts)


def proof(name: str, target: Target, column: str, values: Values) -> Evidence | None:
    """If the values alone make a case. Any five digits could be a HCPCS code, so an office visit must be among them."""
    evidence, shape = weigh(name, target, column, values), SHAPES.get(target.shape)
    if not values or evidence.objects or evidence.doubt or len(values.counts) < 2:
        return None
    if target.shape == "hcpcs" and not any(value.startswith(("9921", "9920", "9928")) for value in values.counts):
        return None
    if shape is None:
        return evidence
    if not shape.proves or (share := values.share(shape.proves)) < (0.5 if target.shape in ("hcpcs", "money") else 0.9):
        return None
    check = ", by their check digits" if target.shape == "npi" else ""
    return Evidence(evidence.sql, f"{share:.0%} of its values look like {shape.in_words}{check}")


def _has_fraction(value: str) -> bool:
    return bool(value.partition(".")[2].strip("0"))


def _is_something_else(name: str, target: Target, values: Values) -> bool:
    """A payer's name with hundreds of values may be somebody's id, and a source's name is shown."""
    if target.shape == "label":
        most = MOST_LABELS if name == "plan" else 20
        return len(values.counts) > most or (
            name == "data_source" and 5 * len(values.counts) > values.counts.total() + 4
        )
    if name in ("member_id", "person_id", "claim_id", "patient_id"):
        is_short = values.share(lambda value: len(value) <= 2) == 1
        is_few = name == "claim_id" and 100 * len(values.counts) < values.counts.total()
        return bool(values.date_formats and values.share(str.isdigit) < 1) or (
            (is_short or is_few) and values.counts.total() > 200
        )
    return target.shape in ("money", "count") and bool(values.date_formats)


def _of_list(name: str, sql: str, values: Values) -> Evidence:
    if not (found := value_map(name, sql, values)):
        doubt = f"we know too few of its {counted(len(values.counts), 'value')}. Map them with a `case`"
        return Evidence(
            sql,
            "",
            doubt,
            objects=True,
            rules_out=len(values.counts) > 50,
            is_unreadable=name != "subscriber_relation",
        )
    lost = f"{counted(found.unknown_count, 'other value')}, in {1 - found.known_share:.1%} of its rows, would be null"
    doubt = "its codes mean other things at some payers" if found.is_doubtful else ""
    doubt = doubt or (lost if found.known_share < MOST else "")
    note = lost if found.unknown_count and doubt != lost else ""
    return Evidence(found.sql, f"we know {found.known_share:.0%} of its values", doubt, note, is_specific=True)


def _turned_round(evidence: Evidence, values: Values) -> Evidence:
    """A yes is then out of the network. A word such as OUT means what it says."""
    if evidence.objects or values.share(lambda value: value.upper().startswith(("I", "O", "PAR", "NON"))) > 0.5:
        return evidence
    return replace(evidence, sql=f"1 - try_cast({evidence.sql} as integer)", doubt="its name says the opposite")


def _of_dates(name: str, target: Target, sql: str, values: Values) -> Evidence:
    if target.shape == "date_or_month" and values.are("month"):
        return Evidence(day_of_month(f"replace({sql}, '-', '')", is_last="end" in name), "its values are months")
    if values.share(lambda value: len(value) == 5 and value.isdigit()) >= MOST:
        doubt = "its values seem to count days. Excel counts from 1899-12-30, and SAS from 1960-01-01"
        return Evidence(f"date '1899-12-30' + try_cast({sql} as integer)", "", doubt, objects=True, is_unreadable=True)
    if not values.date_formats and {*values.counts} - {*values.no_dates}:
        return Evidence(sql, "", "its values are no dates", objects=True, rules_out=True, is_unreadable=True)
    for word in values.no_dates:
        sql = f"nullif({sql}, {as_text(word)})"
    return Evidence(sql, "its values are dates")


def day_of_month(year_month: str, *, is_last: bool) -> str:
    first = f"try_strptime({year_month}, '%Y%m')"
    return f"last_day({first})" if is_last else first
