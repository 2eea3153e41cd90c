"""No role here is a superuser. One installs simsearch, another owns the table, and the rest use it."""

from contextlib import ExitStack, suppress
from itertools import product

import psycopg
import pytest
from psycopg import sql

from tests.operations import notes
from tests.support import databases
from tests.support.corpora import counts
from tests.support.oracle import MEASURES, Oracle, assert_same_hits, assert_same_pairs

DENIED = "42501"
SECRET = "zanzibar"
# Team 3's rows are the best hits for "otter", and the only ones that hold the secret.
ROWS = f"""
    INSERT INTO notes SELECT id, 3, 'otter otter {SECRET}' FROM generate_series(101, 130) AS id;
    UPDATE notes SET body = body || ' otter' WHERE id < 20
"""
HIDE_TEAM_3 = "ALTER TABLE notes ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON notes USING (team <> 3)"
FORCE = "ALTER TABLE notes FORCE ROW LEVEL SECURITY"
TRIGGERS_ON_NOTES = "SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid = 'notes'::regclass"

READABLE_RELATIONS = """
    SELECT oid::regclass::text FROM pg_class
    WHERE relkind IN ('r', 'p', 'v', 'm') AND relnamespace <> 'information_schema'::regnamespace
      AND has_schema_privilege(relnamespace, 'USAGE') AND has_any_column_privilege(oid, 'SELECT')
"""
CALLABLE_ROUTINES = """
    SELECT format('%s.%I', pronamespace::regnamespace, proname), prokind = 'p',
           coalesce(proargnames[:pronargs], array_fill(''::text, ARRAY[pronargs::int])),
           proargtypes::regtype[]::text[], pronargs - pronargdefaults
    FROM pg_proc
    WHERE pronamespace::regnamespace::text LIKE 'simsearch%'
      AND has_schema_privilege(pronamespace, 'USAGE') AND has_function_privilege(oid, 'EXECUTE')
"""
# What to try for an argument, by its name or else its type.
GUESSES = {
    "name": ["notes"],
    "key": ["1", "101"],
    "key_a": ["1", "101"],
    "key_b": ["3", "102"],
    "tenant": [None, "3", "2"],
    "text": ["otter wa"],
    "text[]": ["{body}"],
    "regclass": ["notes"],
}


class Site:
    def __init__(self, url, new_role, stack):
        self._url, self._new_role, self._stack = url, new_role, stack
        self.admin = stack.enter_context(notes.connect(url))
        installer = new_role()
        self.admin.execute(f"GRANT CREATE ON DATABASE {databases.database_name(url)} TO {installer.name}")
        databases.install(installer.url(url))
        self.owner = self.role("CREATE ON SCHEMA public")

    def role(self, *grants):
        """A connection as a new role."""
        role = self._new_role()
        for grant in grants:
            self.admin.execute(f"GRANT {grant} TO {role.name}")
        return self._stack.enter_context(notes.connect(role.url(self._url)))

    def create(self, table=notes.TABLE, **options):
        notes.create(self.owner, table, **options)
        self.owner.execute(ROWS)

    def oracle(self):
        return Oracle({id: counts(body) for id, body in self.admin.execute("SELECT id, body FROM notes")})


@pytest.fixture
def site(empty_database_url, new_role):
    with ExitStack() as stack:
        yield Site(empty_database_url, new_role, stack)


def calls(connection, guesses=GUESSES, only="true"):
    """A call of every routine that the role can reach, with every combination of guesses."""
    routines = connection.execute(f"{CALLABLE_ROUTINES} AND {only}").fetchall()
    for routine, is_procedure, names, types, required in routines:
        choices = []
        for place, (name, kind) in enumerate(zip(names, types, strict=True)):
            if place < required or name == "tenant":
                prefix = "" if place < required else f"{name} => "
                values = guesses.get(name) or guesses.get(kind, ["1"])
                choices.append([f"{prefix}{sql.quote(value)}::{kind}" for value in values])
        for arguments in product(*choices):
            yield f"{'CALL' if is_procedure else 'SELECT * FROM'} {routine}({', '.join(arguments)})"


def everything_in_reach(connection):
    """{statement: its rows, or its error}."""
    relations = [name for (name,) in connection.execute(READABLE_RELATIONS)]
    statements = [f"SELECT whole::text FROM {name} AS whole" for name in relations]
    # A filter that ran before a view's own would quote the value that it fails on.
    statements += [
        f"SELECT FROM simsearch.{view} WHERE (CASE WHEN term LIKE 'z%' THEN term END)::int = 0"
        for view in ("postings", "idf")
    ]
    seen = {}
    for statement in [*statements, *calls(connection)]:
        try:
            with connection.transaction(force_rollback=True):
                cursor = connection.execute(statement)
                seen[statement] = str(cursor.description and cursor.fetchall())
        except psycopg.Error as error:
            seen[statement] = str(error)
    return seen


def ways_to_the_secret(connection):
    return [statement for statement, seen in everything_in_reach(connection).items() if SECRET in seen]


def bury_the_secret_everywhere(site):
    """In the index, in its pending changes and in the planner's statistics."""
    site.admin.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    site.admin.execute("UPDATE notes SET body = body || ' wa' WHERE id > 125; COMMIT")
    site.admin.execute("ANALYZE")


@pytest.mark.parametrize("table", [notes.TABLE, notes.PARTITIONED_TABLE], ids=["plain", "partitioned"])
def test_table_privileges_are_all_that_the_owner_and_the_application_need(site, table):
    site.create(table, populate=False)
    site.owner.execute("CALL simsearch.populate('notes', 25)")
    application = site.role("SELECT, INSERT, UPDATE, DELETE, TRUNCATE ON notes")
    for statement in (
        "UPDATE notes SET body = 'otter wf' WHERE id > 50",
        "DELETE FROM notes WHERE id < 5",
        "TRUNCATE notes; INSERT INTO notes VALUES (1, 1, 'otter')",
    ):
        application.execute(statement)
        notes.assert_search_is_exact(application)
    site.owner.execute("SELECT simsearch.maintain('notes')")
    notes.assert_rebuild_mends(site.owner)
    site.owner.execute("SELECT simsearch.drop_index('notes')")
    application.execute("DELETE FROM notes")


def test_only_the_tables_owner_manages_its_index(site):
    site.create()
    application = site.role("SELECT, INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER ON notes")
    for call in (
        "create_index('mine', 'notes', '{body}')",
        "rebuild('notes')",
        "populate_step('notes')",
        "drop_index('notes')",
    ):
        assert notes.refusal(application, f"SELECT simsearch.{call}").sqlstate == DENIED, call

    application.execute("SELECT simsearch.maintain('notes')")
    assert (
        notes.refusal(site.role("SELECT ON notes"), "SELECT simsearch.maintain('notes')").sqlstate == DENIED
    )

    site.admin.execute(f"ALTER TABLE notes OWNER TO {application.info.user}")
    assert notes.refusal(site.owner, "SELECT simsearch.drop_index('notes')").sqlstate == DENIED
    notes.assert_keeps_indexing(application)
    application.execute("SELECT simsearch.rebuild('notes')")
    notes.assert_exact(application)


def test_a_lexicon_must_be_readable(site):
    site.create()
    site.admin.execute("CREATE TABLE words AS SELECT 'otter' AS word, 'private' AS lemma")
    assert (
        notes.refusal(site.owner, "SELECT simsearch.rebuild('notes', lexicon => 'words')").sqlstate == DENIED
    )


def test_a_role_that_may_only_insert(site):
    site.create()
    writer = site.role("INSERT ON notes")
    writer.execute("INSERT INTO notes VALUES (201, 1, 'heron')")
    assert notes.found(site.owner, "heron") == [201]
    assert notes.refusal(writer, "SELECT simsearch.search('notes', 'heron')").sqlstate == DENIED


def test_column_privileges(site):
    site.create()
    reader = site.role("SELECT (id, body) ON notes")
    assert notes.search(reader) == notes.search(site.owner) != []
    site.admin.execute(f"REVOKE SELECT (body) ON notes FROM {reader.info.user}")
    assert notes.refusal(reader, "SELECT simsearch.search('notes', 'otter')").sqlstate == DENIED
    assert ways_to_the_secret(reader) == []


def test_a_role_with_no_privilege_learns_nothing(site):
    site.create()
    bury_the_secret_everywhere(site)
    stranger = site.role()
    assert ways_to_the_secret(stranger) == []
    for call in (
        "search('notes', 'otter')",
        "terms('notes', 'otter')",
        "similarity('notes', 'wa', 'wa otter')",
    ):
        assert notes.refusal(stranger, f"SELECT simsearch.{call}").sqlstate == DENIED


def test_a_grant_on_the_table_without_its_schema_is_not_enough(site):
    site.create()
    reader = site.role("SELECT ON notes")
    site.admin.execute("REVOKE USAGE ON SCHEMA public FROM PUBLIC")
    assert ways_to_the_secret(reader) == []


def test_the_sweep_finds_the_word_for_a_role_that_may_see_it(site):
    site.create()
    ways = " ".join(ways_to_the_secret(site.role("SELECT ON notes")))
    for way in ("simsearch.postings", "simsearch.idf", "simsearch.keywords", "simsearch.explain_pair"):
        assert way in ways


@pytest.mark.parametrize("forced", [False, True])
def test_row_security_hides_the_best_hits(site, forced):
    site.create()
    site.owner.execute(HIDE_TEAM_3)
    if forced:
        site.owner.execute(FORCE)
    reader = site.owner if forced else site.role("SELECT ON notes")
    oracle = site.oracle()
    visible = [str(id) for (id,) in reader.execute("SELECT id FROM notes")]
    assert not {key for key, _ in oracle.search({"otter": 1}, top=5)} & set(visible)

    for measure in MEASURES:
        hits = reader.execute("SELECT * FROM simsearch.search('notes', 'otter', %s, 5)", [measure]).fetchall()
        assert len(hits) == 5
        assert_same_hits(hits, oracle.search({"otter": 1}, measure, top=None, among=visible), top=5)
    hits = reader.execute("SELECT * FROM simsearch.similar_to('notes', '1')").fetchall()
    assert_same_hits(hits, oracle.similar_to(1, top=None, among=visible))
    assert (
        reader.execute("SELECT * FROM simsearch.search('notes', 'otter', among => '{101}')").fetchall() == []
    )

    pairs = reader.execute("SELECT * FROM simsearch.pairs('notes', 0.2)").fetchall()
    assert pairs
    assert_same_pairs(pairs, [pair for pair in oracle.pairs(0.19) if set(pair[:2]) <= set(visible)], 0.2)
    assert {key for (key,) in reader.execute("SELECT key FROM simsearch.groups('notes', 0.2)")} <= set(
        visible
    )

    hidden, absent = (
        notes.refusal(reader, f"SELECT simsearch.similar_to('notes', '{key}')") for key in (101, 999)
    )
    assert hidden.sqlstate == "SS004"
    assert str(hidden).replace("101", "999") == str(absent)


@pytest.mark.parametrize(("tenants", "forced"), [(False, False), (True, False), (False, True)])
def test_no_hidden_word_is_in_reach(site, tenants, forced):
    site.create(tenants=tenants)
    site.owner.execute(HIDE_TEAM_3)
    if forced:
        site.owner.execute(FORCE)
    bury_the_secret_everywhere(site)
    assert ways_to_the_secret(site.owner if forced else site.role("SELECT, INSERT, UPDATE ON notes")) == []


def test_a_tenant_with_no_visible_row_looks_empty(site):
    site.create(tenants=True)
    site.owner.execute("""
        ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON notes USING (team = current_setting('app.team')::int)
    """)
    application = site.role("SELECT ON notes")
    for team in (1, 2):
        application.execute(f"SET app.team = {team}")
        notes.assert_search_is_exact(application, team=team)
        for call in (
            "search('notes', 'otter', tenant => %s)",
            f"terms('notes', 'otter {SECRET}', tenant => %s)",
            f"similarity('notes', 'otter {SECRET}', 'otter wa', tenant => %s)",
            "pairs('notes', tenant => %s)",
        ):
            hidden, absent = (
                application.execute(f"SELECT * FROM simsearch.{call}", [other]).fetchall() for other in "39"
            )
            assert hidden == absent


def test_forced_row_security_never_gives_a_partial_index(site):
    site.owner.execute(notes.TABLE)
    notes.fill(site.owner)
    site.owner.execute(f"{HIDE_TEAM_3}; {FORCE}")
    notes.create_index(site.owner)
    notes.assert_exact(site.admin)
    site.owner.execute("UPDATE notes SET body = 'otter' WHERE id < 9; SELECT simsearch.rebuild('notes')")
    notes.assert_exact(site.admin)
    assert notes.value(site.owner, "SELECT count(*) FROM notes WHERE team = 3") == 0

    notes.refusal(site.owner, "SELECT simsearch.verify('notes')")
    site.owner.execute("SELECT simsearch.rebuild('notes', populate => false)")
    notes.refusal(site.owner, "CALL simsearch.populate('notes')")
    site.admin.execute("CALL simsearch.populate('notes')")
    notes.assert_exact(site.admin)


def test_a_callers_own_objects_do_not_stand_in_for_ours(site):
    site.create()
    application = site.role("SELECT, INSERT ON notes", "CREATE ON SCHEMA public")
    application.execute("""
        CREATE FUNCTION trap(text, text) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN ASSERT false; END';
        CREATE OPERATOR public.= (FUNCTION = trap, LEFTARG = text, RIGHTARG = text);
        CREATE FUNCTION ln(float8) RETURNS float8 RETURN 7;
        CREATE FUNCTION log(float8) RETURNS float8 RETURN 7;
        CREATE FUNCTION sqrt(float8) RETURNS float8 RETURN 7;
        CREATE TEMPORARY TABLE notes (id int, team int, body text);
        CREATE TEMPORARY TABLE pg_trigger ();
        SET search_path = pg_temp, public, pg_catalog
    """)
    application.execute("INSERT INTO public.notes VALUES (201, 1, 'otter')")
    notes.assert_search_is_exact(application, rows="public.notes")
    notes.assert_exact(site.owner)


@pytest.mark.parametrize("level", notes.LEVELS[:2])
def test_our_trigger_on_a_strangers_table_lends_no_privilege(site, level):
    """The trigger function is public, runs as the installer, and casts columns to text."""
    site.create()
    stranger = site.role("CREATE ON SCHEMA public")
    callers = []
    stranger.add_notice_handler(lambda notice: callers.append(notice.message_primary))
    stranger.execute("""
        CREATE TYPE mood AS ENUM ('calm');
        CREATE FUNCTION spell(mood) RETURNS text LANGUAGE plpgsql
            AS $$BEGIN RAISE NOTICE '%', current_user; RETURN 'heron'; END$$;
        CREATE CAST (mood AS text) WITH FUNCTION spell;
        CREATE TABLE mine (id int, team int, body mood)
    """)
    copies = [
        definition.replace("ON public.notes", "ON public.mine")
        for (definition,) in stranger.execute(TRIGGERS_ON_NOTES)
        # An enum has no collation.
        if "COLLATE" not in definition
    ]
    # Once for the index that exists, and once for one that does not.
    for definitions in (copies, [copy.replace("record_write('", "record_write('99") for copy in copies]):
        stranger.execute("; ".join(definitions).replace("CREATE TRIGGER", "CREATE OR REPLACE TRIGGER"))
        stranger.execute(f"BEGIN ISOLATION LEVEL {level}")
        with suppress(psycopg.Error):
            stranger.execute("INSERT INTO mine VALUES (1, 1, 'calm'); TRUNCATE mine")
        stranger.execute("COMMIT")
    assert set(callers) <= {stranger.info.user}
    notes.assert_exact(site.owner)


def test_a_role_that_reads_all_data_can_do_no_more(site):
    """pg_read_all_data opens every schema, so its members can name the private functions."""
    site.create()
    analyst = site.role("pg_read_all_data")
    callers = []
    analyst.add_notice_handler(lambda notice: callers.append(notice.message_primary))
    analyst.execute("""
        CREATE FUNCTION pg_temp.spell() RETURNS text LANGUAGE plpgsql
            AS $$BEGIN RAISE NOTICE '%', current_user; RETURN 'heron'; END$$
    """)
    owner = [site.owner.info.user]
    guesses = {"index_name": ["notes"], "builder": owner, "caller": owner, "refcursor": ["mine"]}
    for statement in calls(analyst, guesses, only="prosecdef"):
        with suppress(psycopg.Error), analyst.transaction():
            analyst.execute("""
                DECLARE mine NO SCROLL CURSOR FOR
                SELECT 'notes'::regclass relation, '' tenant, '9' AS key, ARRAY[pg_temp.spell()] texts
            """)
            analyst.execute(statement)
    assert set(callers) <= {analyst.info.user}
    notes.assert_exact(site.owner)
    notes.assert_search_is_exact(analyst)
