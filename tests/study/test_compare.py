import csv
import io
import json
import sys

import numpy as np
import pytest

from simsearch import errors, study
from tests.study.conftest import nearest


def test_scores_and_contrasts_equal_brute_force(corpus, expected):
    comparison = study.compare(corpus, sample=1000, top=4)
    assert comparison.rows == 45
    tops = {name: [set(nearest(scores, row, 4)) for row in range(45)] for name, scores in expected.items()}
    wanted = {frozenset((row, other)) for found in tops.values() for row in range(45) for other in found[row]}
    pairs = [(int(pair.key_a), int(pair.key_b)) for pair in comparison.pairs]
    assert (len(pairs), set(map(frozenset, pairs))) == (len(wanted), wanted)
    for name, scores in expected.items():
        assert [getattr(pair, name) for pair in comparison.pairs] == pytest.approx(
            [scores[pair] for pair in pairs], abs=1e-9
        )

    assert len(comparison.contrasts) == 10
    for a, b, above, equal, below, agreement in comparison.contrasts:
        gaps = np.array([expected[a][pair] - expected[b][pair] for pair in pairs])
        assert (above, equal, below) == pytest.approx([np.mean(gaps > 0), 0, np.mean(gaps < 0)])
        assert agreement == pytest.approx(
            np.mean([len(x & y) / 4 for x, y in zip(tops[a], tops[b], strict=True)])
        )
    assert all(pair.overlap >= pair.cosine >= pair.dice >= pair.jaccard for pair in comparison.pairs)


def test_the_seed_chooses_the_sample(corpus):
    first, again, other = (study.compare(corpus, sample=3, seed=seed) for seed in (1, 1, 2))
    assert first == again
    assert first.rows == len({pair.key_a for pair in first.pairs}) == 3
    assert {pair.key_a for pair in first.pairs} != {pair.key_a for pair in other.pairs}


def test_copies_score_equally_and_lone_rows_are_passed_over(db):
    index = db.index("notes")
    index.add(["otter", "", "gold coin"])
    with pytest.raises(errors.InvalidArgumentError, match="share a term"):
        study.compare(index)
    index.add(["coin gold"])
    comparison = study.compare(index, sample=1)
    assert [pair[2:] for pair in comparison.pairs] == [(1, 1, 1, 1, 1)]
    assert {contrast[2:] for contrast in comparison.contrasts} == {(0, 1, 0, 1)}


def test_writes_meanwhile_do_not_disturb_it(corpus):
    def remove_all(step, done, total):
        corpus.remove(corpus.keys())

    assert study.compare(corpus, sample=3) == study.compare(corpus, sample=3, progress=remove_all)
    assert corpus.keys() == []


def test_one_tenant(db, articles):
    index = db.create_index("shops", "articles", ["body"], tenant="shop")
    assert [sorted(pair[:2]) for pair in study.compare(index, tenant=2).pairs] == [["10", "12"]]
    with pytest.raises(errors.InvalidArgumentError, match="tenant"):
        study.compare(index)


def test_the_plot_holds_the_scores(corpus):
    comparison = study.compare(corpus, sample=3)
    first, second, third = study.plot(comparison).axes
    for panel, names in ((first, ("cosine", "overlap")), (second, ("jaccard", "dice"))):
        assert (panel.get_xlabel(), panel.get_ylabel()) == names
        points = [[getattr(pair, name) for name in names] for pair in comparison.pairs]
        assert panel.collections[0].get_offsets().tolist() == points
        assert panel.lines[0].get_slope() == 1
    drawn = {dots.get_label(): sorted(dots.get_offsets()[:, 1]) for dots in third.collections}
    assert drawn == {
        name: sorted(getattr(pair, name) for pair in comparison.pairs)
        for name in ("overlap", "cosine", "dice", "jaccard")
    }


def test_the_command(run, corpus, tmp_path):
    comparison = study.compare(corpus, sample=2, seed=7, top=3)
    arguments = ["compare", "corpus", "--sample", 2, "--seed", 7, "--top", 3]
    shown = run(*arguments, "--format", "json", "--plot", tmp_path / "a.PNG")
    assert json.loads(shown.stdout) == [contrast._asdict() for contrast in comparison.contrasts]
    assert (tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")
    rows = csv.DictReader(io.StringIO(run(*arguments, "--scores", "--format", "csv").stdout))
    assert [float(row["dice"]) for row in rows] == [pair.dice for pair in comparison.pairs]


def test_mistakes_are_named_before_any_work(run, tmp_path, monkeypatch):
    assert ".png" in run("compare", "absent", "--plot", tmp_path / "a.doc", status=1).stderr
    assert "no such folder" in run("compare", "absent", "--plot", tmp_path / "b" / "a.png", status=1).stderr
    assert "sample" in run("compare", "absent", "--sample", 0, status=1).stderr
    assert "absent" in run("compare", "absent", status=1).stderr
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "[study]" in run("compare", "absent", "--plot", tmp_path / "a.png", status=1).stderr
