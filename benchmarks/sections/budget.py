"""What `budget` buys, and what it costs in recall."""

from statistics import fmean

from benchmarks import engine
from benchmarks.oracle import Hits, Query, check_scores, recall
from benchmarks.report import Comparison, Table, duration, times
from benchmarks.rivals import PGVECTOR
from benchmarks.timing import Contender, calling, median, race
from benchmarks.workbench import Run, Workbench

_RECALL = 0.97
_REUTERS_BUDGETS = (500, 1_000, 2_000, 3_000, 5_000, 10_000, 20_000)
_LARGE_BUDGETS = (2_000, 5_000, 10_000, 20_000, 30_000, 50_000, 100_000)


def _on_budget(bench: Workbench, budget: int, recalls: list[float]) -> Contender[Query]:
    def check(query: Query, hits: Hits) -> None:
        scores = bench.oracle.scores(query)
        check_scores(hits, scores)
        recalls.append(recall(hits, scores))

    return calling(lambda query: engine.search(bench.connection, query.text, budget=budget), check)


def measure(run: Run) -> list[Table]:
    table = Comparison(f"The smallest of the budgets below whose mean recall@10 is at least {_RECALL}.")
    ladder = Table(
        ["corpus", "budget", "recall@10", "time", f"as fast as {PGVECTOR}"],
        "Each query is a stored document, which is one of its own ten hits. Every score returned is exact.",
    )
    for bench in run.benches:
        name, budgets = bench.corpus.name, bench.corpus.either(_REUTERS_BUDGETS, _LARGE_BUDGETS)
        recalls: dict[int, list[float]] = {budget: [] for budget in budgets}
        field = {str(budget): _on_budget(bench, budget, recalls[budget]) for budget in budgets}
        seconds = race(field | {PGVECTOR: bench.pgvector}, bench.document_queries())
        theirs = median(seconds[PGVECTOR])
        steps = [(budget, fmean(recalls[budget]), median(seconds[str(budget)])) for budget in budgets]
        for budget, found, ours in steps:
            ladder.add(name, f"{budget:,}", f"{found:.3f}", duration(ours), times(theirs / ours))
        target = bench.corpus.either(3, 20)
        if enough := [step for step in steps if step[1] >= _RECALL]:
            budget, found, ours = enough[0]
            table.faster(
                name, f"document, budget {budget:,}, recall {found:.3f}", ours, PGVECTOR, theirs, target
            )
        else:
            table.add(name, f"no budget reached {_RECALL}", "", PGVECTOR, "", "", f"≥ {target} ×", "**no**")
    return [table, ladder]
