"""The date that a file's name gives, which says of which delivery it is."""

import re

from tuva_dq_assets.files.parts import Part


def delivery_of(part: Part) -> str:
    """Returns text that sorts deliveries by time: an ISO date if the name has one, and else its padded numbers."""
    for step in reversed(part.name.split("/")):
        if found := re.search(r"(?<!\d)(20\d\d)[-_]?(0[1-9]|1[0-2])[-_]?([0-3]\d)?(?!\d)", step):
            return f"{found[1]}-{found[2]}-{found[3] or '01'}"
    return " ".join(number.zfill(12) for number in re.findall(r"\d+", part.name))
