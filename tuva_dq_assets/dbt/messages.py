"""dbt's messages, less the record values that a database or a macro may have put in them."""

import re
from collections.abc import Collection
from itertools import takewhile
from pathlib import PurePath

WITHHELD = "... (the rest may quote a record; run it with dbt to see it)"
_HEADING = re.compile(
    r"[A-Z]\w+ Error|([A-Z]\w+ Error|Failure) in \w+ \S+ \(.+\.(sql|py|ya?ml)\)|[\w.-]+ failed, error:"
    r"|Encountered an error:|Unhandled error while executing .+\.(sql|py)|Got \d+ results?, configured to .*"
)
_TAG = re.compile(r"^\[(ERROR|WARNING)\](\[\w+\])?: ")
_CODED = re.compile(r"\[error\] \[(\w+) \(dbt\d+\)\]: (?:C Data interface error: )?(.+)", re.DOTALL)
_FROM_THE_DATABASE = re.compile(r"(Database|Runtime) Error|\S+ failed, error:")
_ABOUT_THE_CODE = re.compile(
    r"(Binder|Catalog|Parser) Error|'\w+' is undefined|Required var '|macro '\w+' takes"
    r"|dbt was unable to infer all dependencies|No materialization |Env var required"
)
_QUOTED = re.compile(r"""(['"`]).*\1""")
_ABOUT_NO_RECORD = re.compile(
    r"^IO Error|does not exist|syntax error|permission denied"
    r"|must be owner|is ambiguous|must appear in the GROUP BY|cannot be matched|UNRESOLVED_|_NOT_FOUND\]"
    r"|SQL compilation error|Unrecognized name|Not found:|Invalid (column|object) name"
)
_BEFORE_ANY_VALUE = re.compile(
    r"(([A-Z][a-z]+ ){1,2}Error: |\d+ \(\w{5}\): |\[[A-Z_.]+\])?"
    r"(Could not convert \w+|invalid input syntax for type [a-z ]+"
    r"|CSV Error on Line|could not create unique index|division by zero|value too long|Bad \w+ value|Numeric value"
    r"|This model has an enforced contract that failed)?"
)
_ABOUT_THE_WAREHOUSE = re.compile(r"(Out of Memory|Permission) Error|IO Error: Could not set lock|connection to server")
_WORDING = """
    a ambiguous an and appear argument arguments at authorized be binder by calling can candidate casts catalog clause
    column compare compilation database defined denied dependencies deps did does encountered end env error executing
    exist explicit expressions failed failure files for found from function given group happen have identifier in
    infer input install invalid io is macro match matched matches materialization mean might model must name named
    near need no not object of operations operator or owner parser pattern permission provided reference referenced
    relation required runtime scalar schema sql syntax table table_or_view_not_found takes that the this to type types
    typos unable undefined unhandled unrecognized unresolved_column var was when while with with_suggestion you
"""


def words_of(manifest: str) -> set[str]:
    """All that the project's code and configuration say. Parsing reads no record."""
    return set(re.findall(r"\w+", re.sub(r"\\[nrt]", " ", manifest.lower())))


def without_secrets(message: str) -> str:
    """dbt quotes the setting of a profile that it finds invalid, such as a password that YAML read as a number."""
    message = re.sub(r"(profiles\.yml: .*?invalid (type|value):) .*(, expected)", r"\1 a value\3", message)
    return re.sub(r"(Credentials in profile .*? invalid:) .*( is not (of type|valid|one of))", r"\1 a value\2", message)


def without_values(error: str, project_words: Collection[str]) -> str:
    """Keeps dbt's headings, and only known wording after them: Jinja quotes what a macro has fetched."""
    lines = [line.strip() for line in _with_a_heading(error).splitlines() if line.strip()]
    headings = list(takewhile(_HEADING.fullmatch, lines))
    shown = [_known_words(heading, project_words) for heading in headings]
    if headings == lines:
        return "\n  ".join(shown)
    first, *rest = lines[len(headings) :]
    # A macro's own message may well say that a member does not exist.
    is_from_the_database = headings and _FROM_THE_DATABASE.match(headings[-1])
    if is_from_the_database and _ABOUT_THE_WAREHOUSE.match(first):
        text = first
    elif _ABOUT_THE_CODE.match(first) or (is_from_the_database and _ABOUT_NO_RECORD.search(_QUOTED.sub("", first))):
        text = _known_words(" ".join([first, *rest[:1]]) if first.endswith(":") else first, project_words)
    else:
        known = _BEFORE_ANY_VALUE.match(first)
        text = f"{known[0].rstrip() if known else ''} {WITHHELD}"
    return "\n  ".join([*shown, text.strip()])


def _with_a_heading(error: str) -> str:
    """dbt 1.12 puts a tag before it. dbt 2 begins with a code instead, and names the file at the end."""
    if not (coded := _CODED.match(error)):
        return _TAG.sub("", error)
    code, text = coded.groups()
    if _HEADING.fullmatch(text.splitlines()[0]):
        return text
    files = re.findall(r"--> (\S+\.(?:sql|py|ya?ml)):", text)
    place = f" in model {PurePath(files[-1]).stem} ({files[-1]})" if files else ""
    return f"{'Database' if code == 'DbDriverFailed' else 'Compilation'} Error{place}\n{text}"


def _known_words(line: str, project_words: Collection[str]) -> str:
    """A macro may have put a record's value where the database took it for a name."""
    wording = _WORDING.split()
    return re.sub(
        r"\w+", lambda word: word[0] if word[0].lower() in project_words or word[0].lower() in wording else "...", line
    )
