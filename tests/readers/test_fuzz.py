"""Whatever the bytes, a reader gives problems, or documents that PostgreSQL can store."""

import csv
import gzip
import io
import json
import random

import pytest

from simsearch.errors import InputError
from simsearch.readers import Document, ReadOptions, read_rows, read_text
from tests.readers.files import pdf, repacked, run, saved, word_file, xlsx

RECORD = '{"id": 1.5, "title": "Gold", "text": "café \\n", "x": [1, {"y": null}]}'
SAMPLES = {
    "txt": lambda: "Gold\nкот".encode(),
    "html": lambda: b"<title>a</title><p hidden>b<div style='x'>c &amp; <b>d</b></div>",
    "csv": lambda: b'id,title,text\n1,a,"b,\nc"\n2,d,e\n',
    "tsv": lambda: b'sep=\t\nid\ttext\n1\t"b"\n2\te\n',
    "json": lambda: f"[{RECORD},\n{RECORD}]".encode(),
    "jsonl": lambda: f"{RECORD}\n{RECORD}\n".encode(),
    "jsonl.gz": lambda: gzip.compress(RECORD.encode(), mtime=0),
    "pdf": lambda: pdf(["ship-", "ment"]),
    "docx": lambda: saved(word_file(run("gold")).save),
    "xlsx": lambda: xlsx(Data=[["id", "text"], [1, "gold"]]),
}
MAIN_PARTS = {"docx": "word/document.xml", "xlsx": "xl/worksheets/sheet1.xml"}
TOKENS = [
    *(bytes([byte]) for byte in b'\0\r\n\t ",;|[]{}<>\\-9'),
    *(
        b"\\u0000",
        b"\\ud800",
        b"NaN",
        b"1e999",
        b"\xef\xbb\xbf",
        b"\x1f\x8b",
        b"&#0;",
        b"_xD800_",
        b"id",
        b"text",
    ),
]
WORDS = ["gold", "é", "😀", '"', ",", ";", "\t", "\n", "|", "\\", "\u2028", "id", "text", " "]


def mutated(data, rng):
    if rng.random() < 0.1:
        return rng.randbytes(rng.randrange(200))
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 0, 1, 5, 50])] = rng.choice([b"", rng.randbytes(1), *TOKENS])
    return bytes(data)


def assert_storable(document):
    assert document.key
    text = json.dumps(
        [document.key, document.title, document.text, document.fields], ensure_ascii=False, allow_nan=False
    )
    assert b"\\u0000" not in text.encode().replace(b"\\\\", b"")


@pytest.mark.parametrize("extension", SAMPLES)
def test_arbitrary_bytes(read, extension):
    rng = random.Random(extension)
    sample = SAMPLES[extension]()
    name = f"a.{extension}"
    failures = 0
    for _ in range(40 if extension in MAIN_PARTS else 300):
        if extension in MAIN_PARTS and rng.random() < 0.6:
            content = repacked(sample, MAIN_PARTS[extension], lambda xml: mutated(xml, rng))
        else:
            content = mutated(sample, rng)
        encoding = rng.choice(["utf-8"] * 6 + ["latin-1", "utf-16"])
        for result in read.results(name, content, encoding=encoding):
            assert result.origin.startswith(name)
            if isinstance(result, Document):
                assert_storable(result)
            else:
                failures += 1
        for other_reader in (read_text, lambda name, options: read_rows(name, options.encoding)):
            try:
                list(other_reader(name, ReadOptions(encoding=encoding)))
            except InputError as error:
                assert error.message.startswith(name)
    assert failures


@pytest.mark.parametrize("separator", ",;\t|")
def test_what_the_csv_module_writes_reads_back(read, separator):
    rng = random.Random(separator)
    for _ in range(200):
        rows = [(f"00{at}", "".join(rng.choices(WORDS, k=rng.randrange(12))).strip()) for at in range(4)]
        stream = io.StringIO()
        csv.writer(stream, delimiter=separator).writerows([("id", "text"), *rows])
        assert read.documents("a.csv", stream.getvalue()) == [(key, None, text, {}) for key, text in rows]
