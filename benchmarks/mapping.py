"""Scores `tuva-dq map` on public layouts, whose columns are filled with generated values.

python benchmarks/mapping.py [SET ...] [--verbose] [--samples DIR]

Each file of `layouts/SET` has a layout's names, what to fill each with, and the contract columns that it rightly feeds.
Those labels and the lists of codes are model-labelled. A CSV of the same name in DIR is read in place of generated
values.
"""

import argparse
import csv
import random
import re
import shutil
import string
from collections import Counter
from collections.abc import Callable
from contextlib import chdir
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from click.testing import CliRunner

from tuva_dq_assets.cli.main import main as tuva_dq
from tuva_dq_assets.files.select.mapping import SUPPLIED, names_in

LAYOUTS = Path(__file__).with_name("layouts")
CLAIMS = 400
CODES = {
    "icd10cm": "E119 I10 J069 M545 Z0000 K219 F329 N186 I509 S72001A",
    "icd9cm": "25000 4019 4659 7242 V700 53081 311 5856 4280",
    "icd10pcs": "0SRD0J9 02703ZZ 5A1D70Z 0DTJ4ZZ 30233N1",
    "icd9pcs": "8154 3995 9904 0066 4516",
    "hcpcs": "99213 99214 80053 36415 G0008 J1100 93000 71046",
    "modifier": "25 59 LT RT 26 TC",
    "revenue": "0120 0250 0300 0450 0636",
    "bill_type": "111 131 211 321 721",
    "place": "11 21 22 23 81",
    "drg": "470 291 871 065 392",
    "snomed": "44054006 38341003 195662009 162864005",
    "loinc": "4548-4 2093-3 8480-6",
    "state": "WA TX ME OR MA",
    "name": "Alder Birch Cedar Maple Rowan",
    "text": "lorem ipsum dolor",
}


def npi(chance: random.Random) -> str:
    start = f"1{chance.randrange(10**8):08}"
    total = sum(sum(divmod(int(digit) * (2 - place % 2), 10)) for place, digit in enumerate(reversed(f"80840{start}")))
    return f"{start}{-total % 10}"


def generators(chance: random.Random) -> dict[str, Callable[[], object]]:
    def day(first: int = 2023, years: int = 2) -> date:
        return date(first, 1, 1) + timedelta(chance.randrange(365 * years))

    def digits(count: int) -> Callable[[], str]:
        return lambda: "".join(chance.choices(string.digits, k=count))

    return {
        **{kind: lambda codes=codes: chance.choice(codes.split()) for kind, codes in CODES.items()},
        "tin": digits(9),
        "ssn": digits(9),
        "ndc": digits(11),
        "zip": digits(5),
        "phone": digits(10),
        "id": lambda: f"X{chance.randrange(10**7)}",
        "member": lambda: f"M{chance.randrange(150):08}",
        "npi": lambda: npi(chance),
        "date": day,
        "date8": lambda: f"{day():%Y%m%d}",
        "date_us": lambda: f"{day():%m/%d/%Y}",
        "timestamp": lambda: f"{day()}T10:30:00Z",
        "month": lambda: f"{day():%Y%m}",
        "year": lambda: day().year,
        "birth_date": lambda: day(1935, 80),
        "birth_date8": lambda: f"{day(1935, 80):%Y%m%d}",
        "money": lambda: f"{chance.lognormvariate(4, 1.5):.2f}",
        "cents": lambda: round(100 * chance.lognormvariate(4, 1.5)),
        "count": lambda: chance.randint(1, 12),
        "days": lambda: chance.choice([7, 30, 90]),
        "empty": str,
    }


def write(path: Path, columns: dict[str, list[str]]) -> None:
    chance = random.Random(path.name)
    makers, kinds = generators(chance), [str(kind) for kind, *_ in columns.values()]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="|")
        writer.writerow(columns)
        for claim in range(CLAIMS):
            for line in range(1, chance.randint(1, 4) + 1 if "line" in kinds else 2):
                own = {"claim": f"C{claim:09}", "line": line}
                writer.writerow(
                    own.get(kind) or (makers[kind]() if kind in makers else chance.choice(kind.split("|")))
                    for kind in kinds
                )


def proposed(sent: set[str]) -> tuple[str | None, dict[str, tuple[set[str], bool]], set[str]]:
    """The table; for each column, what it reads and whether it is marked as a guess; and the columns asked about."""
    CliRunner().invoke(tuva_dq, ["map", "in"], catch_exceptions=False)
    if not Path("tuva_dq.yml").exists():
        return None, {}, set()
    text = Path("tuva_dq.yml").read_text(encoding="utf-8")
    ((table, entry),) = yaml.safe_load(text)["files"]["tables"].items()
    guesses = set(re.findall(r"^ *(\w+): .*# GUESS", text, re.MULTILINE))
    # A window's partition only says which rows belong together.
    read = {name: names_in([re.sub(r" over \(.*?\)", "", str(sql))]) for name, sql in entry["columns"].items()}
    # A series of `lines` stands for its first column, and what the loader supplies is no column of the file.
    firsts = {name.lower(): pattern.replace("*", "1").lower() for name, pattern in entry.get("lines", {}).items()}
    read = {
        name: {firsts.get(each, each) for each in own if each in sent or each not in SUPPLIED}
        for name, own in read.items()
    }
    return table, {name: (read[name], name in guesses) for name in read}, set(re.findall(r"which is (\w+)\?", text))


def score(path: Path, samples: Path | None, verbose: bool) -> Counter[str]:
    """By contract column, since only one of two fitting columns can be chosen."""
    layout, counts = yaml.safe_load(path.read_text(encoding="utf-8")), Counter[str]()
    right: dict[str, set[str]] = {}
    for column, (_, *targets) in layout["columns"].items():
        for target in targets:
            right.setdefault(target, set()).add(str(column).lower())
    with TemporaryDirectory() as folder, chdir(folder):
        Path("in").mkdir()
        if samples and (real := samples / f"{path.stem}.csv").exists():
            shutil.copy(real, Path("in", layout["file"]))
        else:
            write(Path("in", layout["file"]), layout["columns"])
        table, columns, asked = proposed({str(name).lower() for name in layout["columns"]})
    counts["counterparts"], counts["wrong table"] = len(right), table != layout["table"]
    for target in sorted({*right, *columns}) if table == layout["table"] else ():
        read, is_guess = columns.get(target, (set(), False))
        # A code's type or a flag that is worked out from another column claims no counterpart.
        is_derived = target.endswith(("_type", "_flag")) and any(
            read <= other for name, (other, _) in columns.items() if name != target
        )
        if read & right.get(target, set()):
            outcome = "right"
        elif read and not is_derived:
            outcome = "wrong, marked" if is_guess else "wrong, unmarked"
        elif target in right:
            outcome = "asked" if target in asked else "missed"
        else:
            continue
        counts[outcome] += 1
        if verbose and outcome != "right":
            print(f"    {outcome}: {target}: {sorted(read)}, not {sorted(right.get(target, ()))}")
    return counts


def show(name: str, counts: Counter[str]) -> None:
    shares = (
        f"{counts[each]} {each} ({counts[each] / counts['counterparts']:.1%})" for each in ("right", "wrong, unmarked")
    )
    others = (f"{counts[each]} {each}" for each in ("wrong, marked", "asked", "missed", "wrong table") if counts[each])
    print(f"{name}: of {counts['counterparts']}, {'; '.join([*shares, *others])}")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("sets", nargs="*", default=sorted(each.name for each in LAYOUTS.iterdir()))
    parser.add_argument("--verbose", action="store_true")
    parser.add_argument("--samples", type=lambda text: Path(text).resolve())
    arguments = parser.parse_args()
    for name in arguments.sets:
        total = Counter[str]()
        for path in sorted((LAYOUTS / name).resolve().glob("*.yml")):
            show(f"  {path.stem}", counts := score(path, arguments.samples, arguments.verbose))
            total.update(counts)
        show(name, total)


if __name__ == "__main__":
    main()
