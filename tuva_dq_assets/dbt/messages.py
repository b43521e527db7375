"""dbt's messages, less the record values that a database or a macro may have put in them."""

import re
from itertools import takewhile

_HEADING = re.compile(
    r"[A-Z]\w+ Error( in \w+ .*)?|[\w.-]+ failed, error:|Encountered an error:|Unhandled error while executing .*"
    r"|Failure in \w+ .*|\d+ of \d+ [A-Z]+ .*|Got \d+ results?, configured to .*"
)
_FROM_THE_DATABASE = re.compile(r"(Database|Runtime) Error|\S+ failed, error:")
_ABOUT_THE_CODE = re.compile(
    r"(Binder|Catalog|Parser) Error|'\w+' is undefined|Required var '|macro '\w+' takes"
    r"|dbt was unable to infer all dependencies|This model has an enforced contract"
)
_QUOTED = re.compile(r"""(['"`]).*\1""")
_ABOUT_NO_RECORD = re.compile(
    r"^(Binder|Catalog|Parser|IO|Permission|Out of Memory) Error|does not exist|syntax error|permission denied"
    r"|must be owner|is ambiguous|must appear in the GROUP BY|cannot be matched|UNRESOLVED_|_NOT_FOUND\]"
    r"|SQL compilation error|Unrecognized name|Not found:|Invalid (column|object) name|^connection to server"
)
_BEFORE_ANY_VALUE = re.compile(
    r"(([A-Z][a-z]+ ){1,2}Error: |\d+ \(\w{5}\): |\[[A-Z_.]+\])?"
    r"(Could not convert \w+|invalid input syntax for type [a-z ]+"
    r"|CSV Error on Line|could not create unique index|division by zero|value too long|Bad \w+ value|Numeric value)?"
)


def without_secrets(message: str) -> str:
    """dbt quotes the setting of a profile that it finds invalid, such as a password that YAML read as a number."""
    return re.sub(r"(Credentials in profile .*? invalid:) .*( is not (of type|valid|one of))", r"\1 a value\2", message)


def without_values(error: str) -> str:
    """Keeps dbt's headings, and only known wording after them: Jinja quotes what a macro has fetched."""
    lines = [line.strip() for line in error.splitlines() if line.strip()]
    headings = list(takewhile(_HEADING.fullmatch, lines))
    if headings == lines:
        return error
    first, *rest = lines[len(headings) :]
    # A macro's own message may well say that a member does not exist.
    is_from_the_database = headings and _FROM_THE_DATABASE.match(headings[-1])
    if _ABOUT_THE_CODE.match(first) or (is_from_the_database and _ABOUT_NO_RECORD.search(_QUOTED.sub("", first))):
        told = " ".join([first, *rest[:1]]) if first.endswith(":") else first
    else:
        known = _BEFORE_ANY_VALUE.match(first)
        told = f"{known[0].rstrip() if known else ''} ... (the rest may quote a record; run it with dbt to see it)"
    return "\n  ".join([*headings, told.strip()])
