import datetime
import itertools
import uuid
from decimal import Decimal

import numpy as np
import pytest

from simsearch.errors import InputError
from simsearch.readers import Document, ReadOptions, read_items
from tests.readers.files import summary


def items(values, **options):
    return list(read_items(values, ReadOptions(**options)))


def test_a_string_is_keyed_by_its_text_not_its_position():
    [gold, tin], [tin_again] = items(["gold", "tin"]), items(["tin"])
    assert (gold.text, tin.origin) == ("gold", "item 2")
    assert gold.key != tin.key == tin_again.key


@pytest.mark.parametrize("item", ["gold", {"id": 1, "text": "gold"}, Document("a", "gold")])
def test_a_lone_item_is_not_taken_apart(item):
    assert [document.text for document in items(item)] == ["gold"]


def test_a_data_frame_is_not_read_as_its_column_names():
    class Frame(list):
        columns = ("id", "text")

    with pytest.raises(InputError, match="to_dict"):
        items(Frame(Frame.columns))


def test_items_are_read_lazily():
    endless = ({"id": number, "text": "gold"} for number in itertools.count())
    assert next(read_items(endless, ReadOptions())).key == "0"


def test_python_values_become_json():
    key = uuid.UUID(int=7)
    fields = {"day": datetime.date(2024, 3, 1), "price": Decimal("2.5"), "n": np.int64(3), 4: {"b", "a"}}
    [document] = items(
        [{"id": key, "title": "Gold", "text": float("nan"), "v": np.array([np.nan]), **fields}]
    )
    expected = {"v": [None], "day": "2024-03-01", "price": 2.5, "n": 3, "4": ["a", "b"]}
    assert summary(document) == (str(key), "Gold", "", expected)


def test_a_document_is_made_storable_too():
    [document] = items([Document("a", "x\0y\ud800", "t\0u", {"f": "\0"})])
    assert summary(document) == ("a", "t u", "x y\ufffd", {"f": " "})


def test_a_title_is_indexed_only_if_it_is_among_the_text_fields():
    record = {"id": 1, "title": "Gold", "body": "bars"}
    assert summary(*items([record], text=("title", "body"))) == ("1", "Gold", "bars", {})
    assert summary(*items([record], text=("body",))) == ("1", None, "bars", {"title": "Gold"})
    assert summary(*items([{"id": 1, "title": "Gold"}])) == ("1", "Gold", "", {})


def circular():
    record = {"id": 1, "text": "a"}
    record["self"] = record
    return record


@pytest.mark.parametrize(
    ("item", "message"),
    [
        (None, "found null"),
        (b"gold", "found bytes"),
        ({"id": 1, "text": b"gold"}, "decode it first"),
        ({"id": float("nan"), "text": "a"}, "the key is empty"),
        ({"id": "é" * 501, "text": "a"}, "the key is over the limit of 1,000 bytes"),
        (circular(), "nesting is over the limit"),
    ],
)
def test_a_bad_item_costs_only_itself(item, message):
    problem, document = items([item, "gold"])
    assert (problem.origin, document.text) == ("item 1", "gold")
    assert message in problem.message
