"""A value has the same form on every warehouse, whatever that warehouse means by a type's name."""

import random
import struct

import duckdb
import pytest
import sqlglot
from sqlglot import exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.structural.values import Form
from tuva_dq_assets.warehouse.engines import ENGINES, engine_of_adapter


@pytest.mark.parametrize("engine", ENGINES, ids=lambda engine: engine.name)
def test_a_double_is_rounded_as_four_bytes_hold_it_even_where_every_float_has_eight(engine):
    seeded = random.Random(1)
    amounts = [round(seeded.uniform(-1, 1) * 10 ** seeded.randrange(12), 2) for _ in range(500)]
    ties = [float(sign * (2**24 + odd)) for sign in (1, -1) for odd in range(1, 40, 2)]
    values = [0.0, 1234.56, *amounts, *ties]
    rendered = engine.render(Form(Family.NUMERIC, is_single=True).double(exp.column("amount"), Family.NUMERIC))
    on_doubles = sqlglot.parse_one(rendered, engine.dialect)
    for data_type in list(on_doubles.find_all(exp.DataType)):
        data_type.replace(exp.DataType.build("double"))
    rows = duckdb.execute(f"SELECT {on_doubles.sql('duckdb')} FROM unnest(?::DOUBLE[]) AS t(amount)", [values])
    assert rows.fetchall() == [struct.unpack("f", struct.pack("f", value)) for value in values]


def test_fabric_hashes_utf8_although_format_returns_utf16():
    fabric = engine_of_adapter("fabric")
    moment = Form(Family.TIMESTAMP).text(fabric, exp.column("seen_at"), Family.TIMESTAMP)
    hashed = f"HASHBYTES('MD5', CAST(({fabric.render(moment)}) COLLATE Latin1_General_100_BIN2_UTF8 AS VARCHAR(MAX)))"
    assert hashed in fabric.render(fabric.digest(moment))
    assert hashed == fabric.render(exp.MD5(this=moment))
