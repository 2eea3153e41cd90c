import json
import tracemalloc

import pytest

from simsearch.readers import Document, ReadOptions, read_paths

RECORDS = [{"id": "007", "title": "Gold", "text": "a\u2028b", "tags": ["x"]}, {"id": 8, "text": "Café"}]
EXPECTED = [("007", "Gold", "a\u2028b", {"tags": ["x"]}), ("8", None, "Café", {})]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
VARIATIONS = {
    "lines": LINES,
    "mark, CRLF and blank lines": "\ufeff\r\n" + LINES.replace("\n", "\r\n \r\n"),
    "names in capitals": LINES.replace('"id"', '"ID"').replace('"text"', '"Text "'),
    "array": json.dumps(RECORDS),
    "indented array": "\n" + json.dumps(RECORDS, indent=2),
    "indented objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "an array for each page": "".join(json.dumps([record]) for record in RECORDS),
}


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.NDJSON"])
@pytest.mark.parametrize("variation", VARIATIONS)
def test_variations_read_as_the_clean_file(read, name, variation):
    assert read.documents(name, VARIATIONS[variation]) == EXPECTED


@pytest.mark.parametrize("key", ["1.10", "1.0", "12345678901234567890123", "-3"])
def test_a_numeric_key_stays_as_typed(read, key):
    assert read.documents("a.jsonl", f'{{"id": {key}, "text": "a"}}') == [(key, None, "a", {})]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_values_that_postgresql_cannot_store(read, name):
    line = r'{"id": 1, "text": "a\u0000b\ud800c", "x": [NaN, -Infinity, 0.5], "y\u0000": {"z": "\udc00"}}'
    assert read.documents(name, line) == [
        ("1", None, "a b\ufffdc", {"x": [None, None, 0.5], "y ": {"z": "\ufffd"}})
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"id": 2, "text": "cut', "not valid JSON: Unterminated string"),
        ("[1]", "expected a record with named fields, found list"),
        ('{"id": null, "text": "a"}', "the key is empty"),
        ('{"id": true, "text": "a"}', "the key must be a string or a number"),
        (r'{"id": "a\u0000", "text": "a"}', "holds U+0000"),
        (r'{"id": "a\ud800", "text": "a"}', "not valid Unicode"),
        ('{"id": 2, "text": {"en": "a"}}', "the text is an object"),
        ('{"id": 2, "title": "a", "body": "b"}', "the fields found are 'id', 'title', 'body'"),
        ('{"id": 2, "TEXT": "a", "Text": "b"}', "2 fields are named 'text'"),
        pytest.param('{"id": ' + "9" * 5000 + "}", "a number is too large", id="long number"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_line_costs_only_itself(read, line, message):
    first, problem, last = read.results(
        "a.jsonl", f'\n{{"id": 1, "text": "a"}}\n{line}\n{{"id": 3, "text": ""}}'
    )
    assert (first.key, problem.origin, last.key) == ("1", "a.jsonl, line 3", "3")
    assert message in problem.message


@pytest.mark.parametrize(
    ("rest", "problem"),
    [
        (",\n", "a.json, line 3: not valid JSON: the file ends inside the array"),
        ('\n{"id": 2}]', "a.json, line 3: not valid JSON: expecting ',' or ']'"),
        (',\n{"id": 2,\n"text": oops}]', "a.json, line 4: not valid JSON: Expecting value"),
        (",\n7]", "a.json, line 3, record 2: expected a record with named fields, found int"),
    ],
)
def test_a_fault_in_an_array_is_placed(read, rest, problem):
    assert read.problem("a.json", '[\n{"id": 1, "text": "a"}' + rest) == problem


def test_an_array_reads_alike_wherever_the_window_ends(read, monkeypatch):
    record = r'{"id": 1.50, "text": "\ud83d\ude00 \" é", "x": [true, null, -Infinity, 1e+2, {}]}'
    expected = ("1.50", None, '😀 " é', {"x": [True, None, None, 100.0, {}]})
    monkeypatch.setattr("simsearch.readers.streams._PIECE", 41)
    for padding in range(len(record) + 41):
        assert read.documents("a.json", f"[{' ' * padding}{','.join([record] * 70)}]") == [expected] * 70


def test_a_text_field_may_be_missing_from_some_records_but_not_all(read):
    content = '{"id": 1, "a": "gold"}\n{"id": 2, "a": "tin", "b": ["lead", "zinc"]}\n'
    texts = [text for _, _, text, _ in read.documents("a.jsonl", content, text=("a", "b"))]
    assert texts == ["gold", "tin\n\nlead\n\nzinc"]
    assert read.problem("a.jsonl", content, text=("a", "c")).startswith("a.jsonl: no field 'c' for the text")


def test_a_fault_in_every_record_is_counted(read):
    problems = read.results("a.jsonl", '{"text": "a"}\n' * 1020)
    assert len(problems) == 21
    assert problems[-1].message.startswith("1,000 more with the same fault: no field 'id'")


@pytest.mark.parametrize(
    ("name", "opening", "record", "closing"),
    [
        ("a.jsonl", "", '{"id": 1, "text": "%s"}\n', ""),
        ("a.json", "[", '{"id": 1, "text": "%s"},', '{"id": 1, "text": ""}]'),
        ("a.csv", "id,text\n", "1,%s\n", ""),
    ],
)
def test_records_stream(read, name, opening, record, closing):
    read.save(name, opening + record % ("gold " * 400) * 5000 + closing)
    tracemalloc.start()
    try:
        count = sum(isinstance(result, Document) for result in read_paths([name], ReadOptions()))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert count >= 5000
    assert peak < 3_300_000  # a third of the file
