"""What feeds write for the words of Tuva's closed lists, and for null. A fix may name these: they are ours."""

from collections.abc import Iterable
from datetime import date

_SEX = {"male": "m, 1", "female": "f, 2", "unknown": "u, unk, 0"}
_DIAGNOSIS = {"icd-9-cm": "icd-9, 9, 09, i9, icd-9-dx", "icd-10-cm": "icd-10, 10, 0, i10, icd-10-dx"}
_PROCEDURE = {"icd-9-pcs": "icd-9, 9, 09, i9, icd-9-cm, icd-9-proc", "icd-10-pcs": "icd-10, 10, 0, i10, icd-10-cm"}
_SNOMED = {"snomed-ct": "snomed, sct"}
_LISTS = {
    "sex": _SEX,
    "gender": _SEX,
    "claim_type": {
        "professional": "p, pro, prof, physician, carrier, hcfa, hcfa-1500, cms-1500, 1500, 837-p",
        "institutional": "i, inst, facility, inpatient, ub, ub-04, ub-92, 837-i",
    },
    "diagnosis_code_type": _DIAGNOSIS | {"icd-10-cm": _DIAGNOSIS["icd-10-cm"] + ", icd-10-pcs"},
    "procedure_code_type": _PROCEDURE,
    "drg_code_type": {"ms-drg": "ms, cms, cms-drg", "apr-drg": "apr"},
    "payer_type": {"medicare": "mcr, mcare", "medicaid": "mcd, mcaid", "commercial": "com, comm"},
    "race": {
        "white": "w, caucasian",
        "black or african american": "b, black, african-american",
        "american indian or alaska native": "american-indian, native-american",
        "native hawaiian or other pacific islander": "pacific-islander, native-hawaiian",
        "other race": "other",
    },
    "condition.code_system": _DIAGNOSIS | _SNOMED,
    "procedure.code_system": _PROCEDURE | _SNOMED | {"hcpcs": "cpt, cpt-4"},
}
RIVAL_TYPES = (("icd-9-cm", "icd-10-cm"), ("icd-9-pcs", "icd-10-pcs"), ("ms-drg", "apr-drg"))
NO_DATES = (
    *(date(year, 1, 1) for year in (1, 1753, 1800, 1900, 1901, 1970, 9999)),
    *(date(year, 12, 31) for year in (1899, 1969, 2099, 2199, 2999, 9999)),
    date(1899, 12, 30),
)


def spellings(table: str, column: str, accepted: Iterable[str]) -> dict[str, str]:
    """Each word by its spellings, in lower case. `accepted` are the words that a rule lists."""
    listed = _LISTS.get(f"{table}.{column}") or _LISTS.get(column.removeprefix("primary_"), {})
    return {
        spelling.replace("-", gap): word
        for word, others in listed.items()
        for spelling in (word, *others.split(", "))
        for gap in ("-", "_", " ", "")
    } | {word.lower(): word for word in accepted}


def without_guesses(found: dict[str, str]) -> dict[str, str]:
    """Some feeds write the sexes as 0 and 1, in either order."""
    is_unsure = found.get("1") == "male" and "2" not in found
    return {spelling: word for spelling, word in found.items() if not (is_unsure and spelling.isdigit())}
