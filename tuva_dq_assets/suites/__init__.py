"""The suites, one folder each, and the advice on them. A suite may read the relations of those before it."""

from tuva_dq_assets.advice.causes import causes_in
from tuva_dq_assets.advice.fitness import fitness_of
from tuva_dq_assets.advice.fitness.records import MONTHS
from tuva_dq_assets.suites import analytical, dbt_tests, gate, logical, monitors, rules

_ADVISED = [each.SUITE for each in (gate, logical, rules, dbt_tests, analytical)]

FITNESS = fitness_of(_ADVISED)
SUITES = [*_ADVISED, FITNESS, causes_in(_ADVISED, FITNESS, MONTHS), monitors.SUITE]
