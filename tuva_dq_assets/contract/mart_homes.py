"""Reads what each version of Tuva calls its marts, and where it keeps them. See the top of `mart_homes.yml`."""

from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from tuva_dq_assets.contract.marts import Names
from tuva_dq_assets.errors import refuse_unknown_names
from tuva_dq_assets.settings.fields import Section
from tuva_dq_assets.settings.yaml_text import read_own_yaml


class Home(Section):
    name: str | None = None
    package: str = "the_tuva_project"
    models: str = "*"

    def is_among(self, models: Collection[tuple[str, str]]) -> bool:
        """`models` are pairs of a package and a name."""
        return any(package == self.package and fnmatchcase(name, self.models) for package, name in models)


class Homes(Section):
    before_1_0: Mapping[str, Home]
    since_1_0: Mapping[str, Home]
    tables: Mapping[str, Names]
    former_columns: Names


@cache
def homes() -> Homes:
    return Homes.model_validate(read_own_yaml(Path(__file__).with_suffix(".yml")))


@cache
def marts_by_name() -> dict[str, tuple[str, ...]]:
    """Each name of any version, with the marts of `marts.yml` that it stands for."""
    versions = (*homes().before_1_0.items(), *homes().since_1_0.items())
    return {**{home.name or mart: (mart,) for mart, home in versions}, **homes().tables}


def marts_named(setting: str, names: Collection[str]) -> tuple[str, ...]:
    """Returns the marts that the names stand for, and refuses a name that no version has."""
    refuse_unknown_names(setting, names, marts_by_name())
    return tuple(dict.fromkeys(mart for name in names for mart in marts_by_name()[name]))
