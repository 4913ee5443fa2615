"""The scorecard's drawing, its truth from given runs, and its marks. Nothing here is timed."""

import ast
import json
from collections import Counter
from dataclasses import replace

import pytest

from benchmarks.scorecard import truth
from benchmarks.scorecard.bench import Bench, NotRunError
from benchmarks.scorecard.cases import KINDS, draw
from benchmarks.scorecard.job import COMPUTE_SECONDS
from benchmarks.scorecard.scoring import Claims, claims_of, mark, summary
from benchmarks.scorecard.truth import Truth
from feedrate_api.resource.run import BenchmarkRun
from tests.support.limited_fs import Weaknesses
from tests.support.paths import ROOT

CASES = [draw(7, number) for number in range(1, 181)]
STARVED = Truth(60, {"Latency": 80, "Bandwidth": 62, "StartUp": 61}, room=3)
FED = Truth(98, {}, room=8)


def test_a_seed_gives_the_same_cases_and_another_gives_others():
    assert draw(7, 5) == CASES[4]
    assert not any(draw(8, case.number) == case for case in CASES)


def test_the_cases_have_every_kind_of_job_and_storage():
    assert Counter(case.kind for case in CASES) == dict.fromkeys(KINDS, 20)
    assert {case.job.accelerators for case in CASES} == {1, 2, 3, 4}
    assert {case.job.start_method for case in CASES} == {"fork", "spawn"}
    assert {len(case.weaknesses) for case in CASES} == {0, 1, 2}
    assert 30 < sum(bool(case.cache) for case in CASES) < 90
    causes = {each.cause for case in CASES for each in case.weaknesses}
    assert causes == {"Bandwidth", "RequestRate", "Latency", "Stalls", "Contention"}


def test_every_case_can_be_planted_and_has_a_manifest_that_feedrate_takes():
    for case in CASES:
        Weaknesses(**case.knobs())
        loader = BenchmarkRun.model_validate(case.manifest()).spec.workload.data_loader
        assert loader.ranks == case.job.accelerators
        for each in case.weaknesses:
            assert case.knobs().keys() - case.knobs(without=each).keys() == each.knobs.keys()


@pytest.mark.parametrize("module", ["__init__", "job", "loaders", "training"])
def test_the_plain_loop_imports_nothing_of_feedrates(module):
    tree = ast.parse((ROOT / f"benchmarks/scorecard/{module}.py").read_text())
    names = [each.module for each in ast.walk(tree) if isinstance(each, ast.ImportFrom)]
    names += [each.name for each in ast.walk(tree) if isinstance(each, ast.alias)]
    ours = {name for name in names if name.startswith(("feedrate", "tests", "benchmarks"))}
    assert ours <= {"benchmarks.scorecard.job", "benchmarks.scorecard.loaders"}


def test_advice_is_applied_whole_or_not_at_all():
    job, path = CASES[0].job, "workload.dataLoader"
    advice = {f"{path}.workers": 9, f"{path}.checkpoint.everySteps": 70}
    assert job.advised(advice) == replace(job, workers=9, save_every=70)
    assert job.advised(advice | {"pods": 2}) is None


def test_the_truth_is_what_the_loop_gets_whatever_was_meant_to_be_planted():
    wanted = {"bandwidth", "slow streams"}
    case = next(case for case in CASES if {each.name for each in case.weaknesses} == wanted)

    def train(job, knobs, stop=None):
        """Bandwidth for 2.8 accelerators; and streams that halve the pace of the job's workers."""
        share = 2.8 / job.accelerators if stop else 1
        share *= 0.5 if "stream_mib_per_second" in knobs and not stop else 1
        return [step * COMPUTE_SECONDS / min(1, share) for step in range(job.steps + 1)]

    found = truth.find(case, train)
    assert (found.busy, found.causes, found.room) == (pytest.approx(50), ["Latency"], 3)


@pytest.mark.parametrize("guess", [0.2, 3.5, 40])
@pytest.mark.parametrize(("feeds", "room"), [(0, 0), (1, 1), (5, 5), (20, 8)])
def test_the_room_does_not_depend_on_the_first_guess(guess, feeds, room):
    assert truth.most_fed(lambda count: count <= feeds, guess) == room


@pytest.mark.parametrize(
    ("answer", "busy", "expected"),
    [
        ("Yes", 86, "wrong Yes"),
        ("Yes", 88, "right"),
        ("No", 92, "right"),
        ("No", 94, "wrong No"),
        ("Not proven", 40, "Not proven"),
    ],
)
def test_answers(answer, busy, expected):
    assert mark(Claims(answer), replace(STARVED, busy=busy), None).answer == expected


@pytest.mark.parametrize(
    ("cause", "true", "expected"),
    [
        ("Latency", STARVED, "right"),
        ("Bandwidth", STARVED, "wrong"),
        ("None", STARVED, "wrong"),
        ("Unknown", STARVED, "Unknown"),
        ("Bandwidth", Truth(60, {"Latency": 80, "Bandwidth": 78}, 3), "right"),
        ("None", Truth(88, {"Latency": 98}, 3), "right"),
        ("None", FED, "right"),
        ("Latency", FED, "wrong"),
    ],
)
def test_causes(cause, true, expected):
    assert mark(Claims("No", cause=cause), true, None).cause == expected


@pytest.mark.parametrize(
    ("bound", "said", "true", "expected"),
    [
        ("", None, 3, "not given"),
        ("", 0, 1, "right"),
        ("", 4, 3, "right"),
        ("", 5, 3, "too high"),
        ("", 1, 3, "too low"),
        ("at least", 1, 3, "not refuted"),
        ("at least", 5, 3, "too high"),
        ("at most", 5, 3, "not refuted"),
        ("at most", 1, 3, "too low"),
        ("", 30, 8, "not refuted"),
        ("", 5, 8, "too low"),
    ],
)
def test_room(bound, said, true, expected):
    claims = Claims("Yes", room=said, bound=bound)
    assert mark(claims, replace(FED, room=true), None).room == expected


@pytest.mark.parametrize(
    ("then", "expected"),
    [(91, "feeds it"), (70, "helps"), (62, "does not help"), (50, "makes it slower")],
)
def test_advice(then, expected):
    claims = Claims("No", advice={"workload.dataLoader.workers": 8})
    assert mark(claims, STARVED, then).advice == expected
    assert mark(claims, STARVED, None).advice == "untried"


@pytest.mark.parametrize(
    ("sentence", "fed", "verdict", "expected"),
    [
        ("Yes: it kept up.", True, "valid", "Yes"),
        ("Not proven: it kept up, but.", True, "suspect", "Not proven"),
        ("No: throughput fell.", False, "suspect", "No"),
        ("It starved.", False, "valid", "No"),
        ("No answer: the figures are invalid.", True, "invalid", "Not proven"),
    ],
)
def test_the_answer_is_read_from_the_sentence_and_the_fields(sentence, fed, verdict, expected):
    point = {"run": "b", "confirms": None, "verdict": verdict, "diagnosis": None}
    point["utilisation"] = {"fed": fed, "overall": 50}
    runs = [{"id": "a", "name": "case-1"}, {"id": "b", "name": "case-2", "answer": sentence}]
    report = {"runs": runs, "points": [{"run": "a"}, point]}
    assert claims_of(report, "case-2").answer == expected


@pytest.mark.parametrize(
    ("at_least", "first_reads", "expected"),
    [
        (False, True, ""),
        (False, False, "at most"),
        (True, True, "at least"),
        (True, False, "at least"),
    ],
)
def test_the_room_has_the_bound_that_the_report_gives_it(at_least, first_reads, expected):
    point = {"run": "a", "confirms": None, "verdict": "valid"}
    point["utilisation"] = {"fed": False, "overall": 50}
    point["diagnosis"] = {"feedsAtLeast": at_least, "ceilingOnFirstReads": first_reads}
    report = {"runs": [{"id": "a", "name": "case-1", "answer": "No."}], "points": [point]}
    assert claims_of(report, "case-1").bound == expected


def test_the_summary_counts_causes_apart_where_the_job_starves():
    scored = [(true, mark(Claims("Yes", cause="None"), true, None)) for true in (FED, STARVED)]
    assert summary("Cases", scored).splitlines()[:4] == [
        "Cases: 2, of which 1 starve",
        "  Answers       right 1, wrong Yes 1, wrong No 0, Not proven 0",
        "  Causes        right 1, wrong 1, Unknown 0",
        "    if starved  right 0, wrong 1, Unknown 0",
    ]


def test_a_run_is_kept_by_its_settings(tmp_path, monkeypatch):
    job, running = CASES[0].job, Bench(may_run=True)
    monkeypatch.setattr(running, "_undisturbed", lambda *_: {"moments": [1, 2]})
    running.train(tmp_path, job, {"open_seconds": 1})
    (file,) = (tmp_path / "loops").iterdir()
    assert json.loads(file.read_text())["knobs"] == {"open_seconds": 1}

    assert Bench(may_run=False).train(tmp_path, job, {"open_seconds": 1}) == [1, 2]
    with pytest.raises(NotRunError):
        Bench(may_run=False).train(tmp_path, replace(job, workers=9), {"open_seconds": 1})
