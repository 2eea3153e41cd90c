import csv
import io
import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner

from simsearch import schema
from simsearch.cli import main, output
from tests.client.conftest import PAPER, jsonl, numbered
from tests.support import databases
from tests.support.clusters import wait_until

SAMPLE = Path(__file__).parents[2] / "examples" / "sample"
PROGRAM = [sys.executable, "-m", "simsearch"]
HOSTILE = {"id": "=cmd()\x1b[2J", "title": "@SUM(1)\x9b31m\u202e", "text": "-gold \x1b]0;x\x07 <script>"}


def as_json(run, *arguments, **options):
    return json.loads(run(*arguments, "--format", "json", **options).stdout)


def on_terminal(url, *arguments, **environment):
    """What the command shows when its output and errors go to a terminal."""
    reader, writer = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", "COLUMNS": "100", **environment}
    with subprocess.Popen([*PROGRAM, "--db", url, *arguments], stdout=writer, stderr=writer, env=environment):
        os.close(writer)
        shown = b""
        with suppress(OSError), open(reader, "rb", buffering=0) as terminal:  # noqa: PTH123
            while chunk := terminal.read(4096):
                shown += chunk
    return shown.decode().replace("\r\n", "\n")


def test_from_files_to_results_in_one_command_on_the_embedded_server():
    result = CliRunner().invoke(main, ["search", "sample", "gold shipment", "--from", str(SAMPLE)])
    assert (result.exit_code, result.stderr) == (0, "")
    rank, _, key, title, excerpt = result.stdout.splitlines()[0].split("\t")
    assert (rank, title) == ("1", "")
    assert key.startswith("gold-shipment")
    assert excerpt.startswith("A shipment of gold")


def test_the_papers_example(run):
    assert run("add", "paper", "-", "--idf", "plain", input=jsonl(PAPER)).output == ""
    hits = as_json(run, "search", "paper", "gold", "silver", "truck")
    assert [(hit["key"], round(hit["score"], 4)) for hit in hits] == [
        ("D2", 0.8248),
        ("D3", 0.3272),
        ("D1", 0.0801),
    ]
    assert hits[2]["fields"] == {"topic": "metals", "year": 1987}
    run("rebuild", "paper", "--tf", "raw", "--language", "simple")
    assert run("keywords", "paper", "D2", "--top", 1).stdout == "silver\t2\t1\t0.4771\t0.9542\n"


ANSWERS = [
    ("search paper gold --where topic=roads", "key", ["D3"]),
    ("search paper gold --among D1", "key", ["D1"]),
    ("search paper gold truck --top 1 --all --measure bm25", "rank", [1, 2, 3]),
    ("search paper otter", "key", []),
    ("search paper silver --no-excerpt", "excerpt", [None]),
    ("similar paper D1", "key", ["D3"]),
    ("explain paper silver truck D2", "term", ["silver", "truck"]),
    ("explain paper D1 D3 --pair", "share", [0.5, 0.5]),
    ("pairs paper --min-score 0.2", "key_b", ["D3"]),
    ("groups paper --min-score 0.1", "representative", ["D1"] * 3),
    ("export paper texts", "key", ["D1", "D2", "D3"]),
    ("status", "rows", [3]),
    ("status paper", "idf", ["plain"]),
    ("verify paper", "problem", []),
]


def test_each_format_holds_the_same_rows(run, paper):
    for arguments, column, expected in ANSWERS:
        rows = as_json(run, *arguments.split())
        assert [row[column] for row in rows] == pytest.approx(expected), arguments
        table = list(csv.DictReader(io.StringIO(run(*arguments.split(), "--format", "csv").stdout)))
        assert [list(row) for row in table] == [list(row) for row in rows]
        assert bool(run(*arguments.split()).stdout) == bool(rows)


def test_export_is_csv_in_a_pipe(run, paper):
    rows = list(csv.DictReader(io.StringIO(run("export", "paper").stdout)))
    assert sorted((row["term"], row["key"], float(row["weight"])) for row in rows) == sorted(
        (posting.term, posting.key, posting.weight) for posting in paper.postings()
    )


def test_a_query_from_a_file_or_a_pipe(run, paper, tmp_path):
    (tmp_path / "query.html").write_text("<p>silver</p><script>gold</script>")
    assert [hit["key"] for hit in as_json(run, "search", "paper", "--file", tmp_path / "query.html")] == [
        "D2"
    ]
    assert [hit["key"] for hit in as_json(run, "search", "paper", "--file", "-", input="fire")] == ["D1"]
    assert as_json(run, "explain", "paper", "--file", tmp_path / "query.html", "D2")[0]["term"] == "silver"


MISTAKES = [
    ("search absent gold", 1, "absent"),
    ("search paper gold --measure euclid", 1, "euclid"),
    ("search paper gold --top -1", 1, "top"),
    ("search paper gold --top many", 2, "many"),
    ("search paper gold --measure dice --alpha 2", 1, "alpha"),
    ("search paper gold --where topic", 2, "FIELD=VALUE"),
    ("search paper gold --language french", 2, "--from"),
    ("search paper gold --from absent.txt", 1, "absent.txt"),
    ("search paper --file absent.txt", 1, "absent.txt"),
    ("search paper", 2, "TEXT"),
    ("similar paper D9", 1, "D9"),
    ("pairs paper --measure bm25 --format json", 1, "bm25"),
    ("export absent --format csv", 1, "absent"),
    ("export paper idf --tenant a", 1, "no tenants"),
    ("add new - --lexicon wordnt", 1, "wordnt"),
    ("remove paper D9", 1, "D9"),
    ("add new - --language klingon", 1, "klingon"),
    ("add new - --stop-words absent.txt", 1, "absent.txt"),
    ("add new - --weights 1,x", 2, "x"),
    ("add paper - --idf smooth", 1, "plain"),
    ("attach new absent --columns body", 1, "absent"),
]


def test_a_mistake_gives_one_message_and_changes_nothing(run, db, paper):
    for arguments, status, words in MISTAKES:
        result = run(*arguments.split(), status=status, input=jsonl(numbered(1)))
        assert result.stdout == ""
        assert result.stderr.count("Error: ") == 1
        assert words in result.stderr
        assert [(index.name, index.rows) for index in db.indexes()] == [("paper", 3)]


def test_an_unreachable_server(run, tmp_path):
    result = run("status", status=1, url=f"postgresql:///db?host={tmp_path}")
    assert result.stderr.startswith("Error: cannot connect")


def test_a_missing_extra(run, db, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdf", None)
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.4")
    assert "pip install" in run("add", "new", tmp_path, status=1).stderr
    assert db.indexes() == []


def test_bad_input_is_named_and_the_rest_is_added(run, tmp_path):
    (tmp_path / "a.jsonl").write_text(jsonl(PAPER) + "{broken\n")
    (tmp_path / "b.png").write_bytes(b"\x89PNG")
    result = run("add", "new", tmp_path, "--format", "json", status=1)
    assert json.loads(result.stdout) == [
        {"added": 3, "replaced": 0, "unchanged": 0, "removed": 0, "failed": 1, "skipped": 1}
    ]
    assert "a.jsonl, line 4" in result.stderr
    assert "b.png" in result.stderr
    assert as_json(run, "search", "new", "silver", "--from", tmp_path, status=1)[0]["key"] == "D2"


def test_stop_words_and_a_lexicon_from_files(run, tmp_path):
    (tmp_path / "stop.txt").write_text("\ufeff# lorry\r\ngold, silver\r\n")
    (tmp_path / "lemmas.tsv").write_text("lorry\ttruck\nvan\ttruck\n")
    options = ["--stop-words", tmp_path / "stop.txt", "--lexicon", tmp_path / "lemmas.tsv"]
    for _ in range(2):
        run("add", "new", "-", *options, input=jsonl(PAPER))
    assert sorted(hit["key"] for hit in as_json(run, "search", "new", "gold lorry")) == ["D2", "D3"]
    run("rebuild", "new", "--stop-words", "none", "--reset", "lexicon")
    assert len(as_json(run, "search", "new", "of")) == 3
    assert as_json(run, "search", "new", "lorry") == []


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251"])
def test_a_word_list_is_utf8_or_in_the_documents_encoding(run, tmp_path, encoding):
    (tmp_path / "stop.txt").write_text("кот", encoding=encoding)
    options = ["--encoding", "cp1251", "--language", "simple", "--stop-words", tmp_path / "stop.txt"]
    run("add", "new", "-", *options, input="id,text\n1,кот дом".encode("cp1251"))
    assert [row["term"] for row in as_json(run, "keywords", "new", "1")] == ["дом"]


def test_the_life_of_an_attached_index(run, articles, connection):
    run("attach", "news", "articles", "--columns", "title, body", "--weights", "2,1", "--tenant", "shop")
    assert as_json(run, "search", "news", "gold", "--tenant", 2)[0]["key"] == "10"
    run("maintain", "news")
    connection.execute("ALTER TABLE articles DISABLE TRIGGER USER")
    assert "rebuild" in run("search", "news", "gold", "--tenant", 2, status=1).stderr.lower()
    assert "stale" in run("status").stdout
    connection.execute("DELETE FROM articles WHERE id = 10")
    connection.execute("ALTER TABLE articles ENABLE TRIGGER USER")
    run("verify", "news", status=1)
    run("rebuild", "news", "--live")
    run("verify", "news")
    run("drop", "news")
    assert as_json(run, "status") == []


def test_drop_and_uninstall_say_what_they_keep(run, db, paper):
    run("remove", "paper", "D1")
    assert "texts (2) are kept" in run("drop", "paper").stderr
    assert "paper" in run("uninstall").stderr
    assert run("uninstall", "--delete-texts").output == ""
    assert db.stored_texts() == []


def test_install_and_its_script(run, empty_database_url):
    assert run("sql").stdout.strip() == schema.script().strip()
    run("install", url=empty_database_url)
    assert databases.execute(empty_database_url, "SELECT count(*) FROM simsearch.indexes") == [(0,)]


def test_psql_and_the_embedded_server():
    def program(*arguments):
        return subprocess.run(
            [*PROGRAM, *arguments], capture_output=True, check=True, text=True
        ).stdout.strip()

    url = program("server", "url")
    assert program("psql", "-XAtc", "SELECT current_database()") == databases.database_name(url)
    assert program("--db", url, "psql", "-XAtc", "SELECT 6 * 7") == "42"
    program("server", "stop")
    with pytest.raises(Exception, match="connection"):
        databases.execute(url, "SELECT 1")


def test_marks_on_a_terminal(paper, database_url):
    assert "Delivery of \x1b[33m\x1b[1msilver\x1b[0m arrived" in on_terminal(
        database_url, "search", "paper", "silver"
    )
    plain = on_terminal(database_url, "search", "paper", "trucks", NO_COLOR="1")
    assert "\x1b" not in plain
    assert plain.split()[:3] == ["rank", "score", "key"]
    assert "silver [truck]" in plain


def test_an_explanation_on_a_terminal(paper, database_url):
    assert on_terminal(database_url, "explain", "paper", "D1", "D3", "--pair", NO_COLOR="1") == (
        "term          D1      D3  product   share\n"
        "gold      0.0440  0.0440   0.0019   50.0%\n"
        "shipment  0.0440  0.0440   0.0019   50.0%\n"
        "total                      0.0039  100.0%\n"
    )


def test_text_stays_text(run, paper, database_url):
    paper.add([HOSTILE])
    searches = [["search", "paper", "script", "--format", form] for form in ("table", "csv", "json")]
    outputs = [on_terminal(database_url, *search, NO_COLOR="1") for search in searches]
    outputs += [run(*searches[0]).stdout, run("similar", "paper", "\x1b[2J", status=1).stderr]
    for shown in outputs:
        assert "[2J" in shown
        assert not set(shown) & set("\x1b\x07\x9b\u202e")

    [row] = csv.DictReader(io.StringIO(run(*searches[1]).stdout))
    assert [row[column][:2] for column in ("key", "title", "excerpt")] == ["'=", "'@", "'-"]
    [hit] = json.loads(run(*searches[2]).stdout)
    assert (hit["key"], hit["title"]) == (HOSTILE["id"], HOSTILE["title"])


def test_csv_guards_formulas_but_not_numbers(capsys):
    output.show(["cell"], [["-5"], ["+1.5"], [-2], ["-1+1"], [" =A1"], ["\t=A1"], ["a\nb"]], "csv")
    assert capsys.readouterr().out == "cell\n-5\n+1.5\n-2\n'-1+1\n' =A1\n'\t=A1\n\"a\nb\"\n"


def test_wide_letters_line_up():
    assert list(output.table_lines(["key", "n"], [["日本", 1], ["e\u0301", 10]])) == [
        "key    n",
        "日本   1",
        "e\u0301     10",
    ]


def test_a_closed_pipe_is_quiet(paper, database_url):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [*PROGRAM, "--db", database_url, "export", "paper"], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert result.stderr == b""


def test_ctrl_c_stops_a_write_that_is_waiting(paper, database_url, connection):
    waiting = (
        "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'simsearch_texts.paper'::regclass"
    )
    command = [*PROGRAM, "--db", database_url, "add", "paper", "-"]
    with connection.transaction():
        connection.execute("LOCK simsearch_texts.paper IN SHARE MODE")
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            process.stdin.write(jsonl(numbered(10_001)))
            process.stdin.close()
            try:
                wait_until(lambda: connection.execute(waiting).fetchone() == (2,))
                process.send_signal(signal.SIGINT)
                process.wait(60)
            finally:
                process.kill()
            message = process.stderr.read()
    assert process.returncode == 130
    assert "again" in message
    assert "Traceback" not in message
    assert paper.status().rows == 3


def test_completion(run, paper, database_url):
    assert "_SIMSEARCH_COMPLETE=bash_complete" in run("completion", "bash").stdout
    environment = {
        "_SIMSEARCH_COMPLETE": "bash_complete",
        "COMP_WORDS": "simsearch search pa",
        "COMP_CWORD": "2",
        "SIMSEARCH_DB": database_url,
    }
    assert CliRunner().invoke(main, env=environment).stdout == "plain,paper\n"
