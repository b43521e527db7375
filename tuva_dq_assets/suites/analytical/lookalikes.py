"""People who look the same: by birth date, sex and ZIP code, or by birth date, sex and name.

Two whose first and last names both differ do not. A missing ZIP code fits any. Some look the same by chance. How many
is told by those who would, if one had been born a year earlier or later.
"""

import math
from dataclasses import dataclass

from sqlglot import exp

from tuva_dq_assets.contract.marts import catalog
from tuva_dq_assets.engine.view import ELIGIBILITY, PATIENT, View, sql
from tuva_dq_assets.results.small_cells import MIN_PEOPLE
from tuva_dq_assets.suites.analytical.roster_query import roster_rows
from tuva_dq_assets.suites.analytical.thresholds import thresholds
from tuva_dq_assets.warehouse.sql import Expression, literal

ROSTERS = (ELIGIBILITY, PATIENT)
LIKENESSES = ("birth date, sex and ZIP code", "birth date, sex and name")
"""By the column `likeness`."""
TUNED = thresholds("identity")

YEAR, MONTH = 400, 32
"""The column `birth` counts so much for each, and 1 for a day."""
JANUARY_FIRST = MONTH + 1
"""What the first day of a year adds to that year's `birth`."""
_BIRTH = f"CAST(EXTRACT(YEAR FROM :day) * {YEAR} + EXTRACT(MONTH FROM :day) * {MONTH} + EXTRACT(DAY FROM :day) AS INT)"
_SEX = "CASE UPPER(SUBSTRING(TRIM(:sex), 1, 1)) WHEN 'F' THEN 1 WHEN 'M' THEN 0 END"
_PEOPLE = """
    SELECT {source}, person_id, MIN(birth) AS birth, MIN(sex) AS sex, MIN(zip) AS zip,
        MIN(given_name || '|' || family_name) AS full_name,
        MIN(given_name) AS given_name, MIN(family_name) AS family_name,
        MIN(first_month) AS first_month, MAX(last_month) AS last_month
    FROM traits WHERE person_id IS NOT NULL GROUP BY {source}, person_id
"""
_BORN = """
    SELECT people.*, COUNT(*) OVER (PARTITION BY {source}, birth) AS born_that_day
    FROM people WHERE birth IS NOT NULL
"""
# The mean of the inverse is the number of dates for each person.
_DATED = "SELECT born.*, AVG(1e0 / born_that_day) OVER (PARTITION BY {source}) AS dates_per_person FROM born"
# The empty mark matches those who have no ZIP code with everyone of their birth date and sex.
_KEYED = """
    SELECT {source}, person_id, first_month, last_month, given_name, family_name, zip, likeness, birth,
        COALESCE(sex, 2) AS sex, CASE WHEN is_open = 1 THEN '' WHEN likeness = 0 THEN zip ELSE full_name END AS mark
    FROM dated CROSS JOIN (VALUES (0, 0), (0, 1), (1, 0)) AS likenesses(likeness, is_open)
    WHERE born_that_day * dates_per_person <= :filler_ratio
"""
_TELLING = """
    SELECT * FROM (
        SELECT keyed.*, COUNT(*) OVER (PARTITION BY {source}, likeness, birth, sex, mark) AS alike FROM keyed
        WHERE mark IS NOT NULL
    ) AS counted WHERE alike <= :most_alike
"""
PAIRS = f"""
    (
        SELECT ones.*, birth + shift AS shifted_birth, CASE shift WHEN 0 THEN 0 ELSE 1 END AS is_control
        FROM ones CROSS JOIN (VALUES (0), ({YEAR}), (-{YEAR})) AS shifts(shift)
    ) AS one JOIN others
    ON one.likeness = others.likeness AND one.shifted_birth = others.birth
        AND one.sex = others.sex AND one.mark = others.mark
        AND (one.mark <> '' OR one.zip IS NULL OR others.zip IS NULL)
        AND (one.given_name = COALESCE(others.given_name, one.given_name) OR one.given_name IS NULL
            OR one.family_name = COALESCE(others.family_name, one.family_name) OR one.family_name IS NULL)
"""
"""What to select from, given the `telling` people as `ones` and as `others`. Each real pair has two controls."""


@dataclass(frozen=True)
class Pairs:
    seen: float
    controls: float

    @property
    def by_chance(self) -> float:
        return self.controls / 2

    @property
    def excess(self) -> float:
        return self.seen - self.by_chance

    def exceeds(self, least: float) -> bool:
        """Says whether the excess is at least so many, and is beyond chance."""
        return bool(self.excess >= max(least, self.margin))

    @property
    def margin(self) -> float:
        """The least excess that is beyond chance."""
        variance = self.by_chance + self.controls / 4 + (TUNED.control_error * self.by_chance) ** 2
        return float(max(TUNED.least_pairs, TUNED.deviations * math.sqrt(variance)))


def traits(view: View) -> exp.Select:
    """Selects from a roster who each row says that its person is."""

    def word(name: str) -> Expression:
        return sql("NULLIF(UPPER(TRIM(:text)), '')", text=view.column(name))

    return roster_rows(
        view,
        birth=sql(_BIRTH, day=view.column("birth_date", "date")),
        sex=sql(_SEX, sex=view.column("sex" if view.has("sex") else "gender")),
        zip=sql("SUBSTRING(:zip, 1, 5)", zip=word("zip_code")),
        given_name=word("first_name"),
        family_name=word("last_name"),
    )


def people_of_roster(view: View) -> Expression:
    return view.query(_PEOPLE, traits=traits(view))


def telling(view: View) -> Expression:
    """Selects each person once for each mark, unless the birth date is a filler or a crowd looks the same."""
    dated = view.query(_DATED, born=view.query(_BORN, people=people_of_roster(view)))
    keyed = view.query(_KEYED, dated=dated, filler_ratio=literal(TUNED.filler_ratio))
    return view.query(_TELLING, keyed=keyed, most_alike=literal(TUNED.most_alike))


def marts_that_follow_a_person(table: str) -> tuple[str, ...]:
    """Those whose figure for a month rests on other months too. Clinical tables bear only on those that read any."""
    is_clinical = table == PATIENT or table not in catalog().marts["financial_pmpm"].needs
    return tuple(
        name for name, mart in catalog().marts.items() if mart.reach and (mart.without_claims or not is_clinical)
    )


def people_in_words(count: float) -> str:
    return f"{count:,.0f}" if count >= MIN_PEOPLE else f"fewer than {MIN_PEOPLE}" if count else "none"
