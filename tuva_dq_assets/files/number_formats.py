"""A number as its Excel format shows it, as far as that is a code's: its zeros, and the marks between its digits.

Nothing is rounded, and an amount gets no currency, commas or percent sign, so the text always has the cell's value.
"""

import re
from decimal import Decimal
from functools import cache

_TOKEN = re.compile(r'"[^"]*"|\[[^]]*\]|[\\_*].|.')
_PLACES = ("0", "#", "?")
# They scale the number, or write it with an exponent, as a fraction or in words.
_NOT_DIGIT_BY_DIGIT = re.compile(r"[%/@Ee]")


def shown(number: str, number_format: str | None) -> str:
    plain = f"{Decimal(number):f}"
    whole, _, fraction = plain.partition(".")
    limit, low, high = _sections(number_format or "")
    tokens, decimals, suffix = high if limit and Decimal(number) > int(limit) else low
    fraction = fraction.ljust(decimals, "0")
    if plain.startswith("-") or len(fraction) > decimals or not tokens:
        return f"{whole}.{fraction}" if fraction else whole
    digits, first = list(whole), next(place for place, token in enumerate(tokens) if token in _PLACES)
    written = []
    for place, token in reversed(list(enumerate(tokens))):
        if token not in _PLACES:
            written.append(token[1:])
        elif place == first and digits:
            written.append("".join(digits))
        else:
            written.append(digits.pop() if digits else "0" if token == "0" else "")
    return "".join(reversed(written)) + (f".{fraction}" if fraction else "") + suffix


_Section = tuple[list[str], int, str]
"""What stands before the decimal point, the number of decimals, and the text after them. Text starts with a quote."""


@cache
def _sections(number_format: str) -> tuple[str, _Section, _Section]:
    """Returns a limit, and the sections for numbers up to and above it. Excel's ZIP and phone formats have one."""
    limit = re.match(r"\[<=(\d+)\]", number_format)
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        elif token[0] not in "[_*":
            sections[-1].append(token)
    return limit[1] if limit else "", _section(sections[0]), _section(sections[:2][-1])


def _section(tokens: list[str]) -> _Section:
    if any(map(_NOT_DIGIT_BY_DIGIT.fullmatch, tokens)):
        return [], 0, ""
    point = tokens.index(".") if "." in tokens else len(tokens)
    before = [each if each in _PLACES else f"'{_literal(each)}" for each in tokens[:point]]
    after = tokens[point + 1 :]
    # Spaces alone may group an amount's thousands.
    shape = "".join(each if each in _PLACES else "-" for each in before if each != "' ")
    is_code = re.search(r"00|[0#?]-+[0#?]", shape) and not re.search(r"[,$€£]", "".join(tokens))
    suffix = "".join(_literal(each) for each in after if each not in _PLACES)
    return before if is_code else [], after.count("0"), suffix


def _literal(token: str) -> str:
    return token.strip('"').removeprefix("\\")
