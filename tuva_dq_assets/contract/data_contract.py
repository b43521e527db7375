"""A producer's promise about one table; see docs/data-contracts.md."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from tuva_dq_assets.contract.families import Family, type_family
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.settings import read_yaml
from tuva_dq_assets.settings.fields import Section, Text
from tuva_dq_assets.settings.mistakes import in_words
from tuva_dq_assets.settings.rules import Duration, Texts


def _supported(data_type: str) -> str:
    if type_family(data_type) is Family.UNSUPPORTED:
        raise ValueError("use a string, integer, numeric, boolean, date or timestamp type")
    return data_type


class PromisedColumn(Section):
    name: Text
    type: Annotated[Text, AfterValidator(_supported)]
    nullable: bool = True
    unique: bool = False
    enum: Texts | None = None
    description: str | None = None


class Delivery(Section):
    frequency: str | None = None
    freshness_sla: Duration | None = None
    partition: Text | None = None


class DataContract(Section):
    dataset: Text
    owner: Text | None = None
    version: Text | None = None
    description: str | None = None
    columns: tuple[PromisedColumn, ...] = Field(alias="schema", min_length=1)
    delivery: Delivery = Delivery()
    changes: Any = None

    @property
    def freshness_column(self) -> str | None:
        """The partition's column, or else the only one that holds a time."""
        if self.delivery.partition:
            return self.delivery.partition.partition("(")[0].strip()
        times = [column.name for column in self.columns if type_family(column.type) in (Family.DATE, Family.TIMESTAMP)]
        return times[0] if len(times) == 1 else None

    @model_validator(mode="after")
    def _names_each_column_once(self) -> Self:
        ((name, count),) = Counter(column.name.lower() for column in self.columns).most_common(1)
        if count > 1:
            raise ValueError(f"the column {name} is declared {count} times")
        return self


def load_data_contract(path: Path) -> DataContract:
    document = read_yaml(path)
    try:
        return DataContract.model_validate(document)
    except ValidationError as error:
        problem = in_words(error.errors()[0], DataContract, document)
        raise TuvaDqError(f"{path}: {problem}", "Correct it; the form is in docs/data-contracts.md.") from None
