"""What a terminal shows by default: the answer, the cause, the change and the doubts."""

import pytest

from feedrate_parser.formats import render
from tests.support.command import feedrate
from tests.support.manifests import claim
from tests.support.recordings import RECORDED
from tests.support.trees import FakeRun, pod, report_of

SCREEN_LINES = 30


def in_brief(name):
    return render(report_of(RECORDED / name), "table", details=False)


@pytest.mark.parametrize("name", ["healthy", "loader", "latency", "write-cache", "load-mapped"])
def test_one_point_takes_one_screen_and_has_no_table(name):
    said = in_brief(name)
    assert len(said.splitlines()) <= SCREEN_LINES
    assert "───" not in said
    assert " ".join(said.split()).startswith(report_of(RECORDED / name).headline)


def test_the_cause_the_line_and_the_change_follow_the_answer():
    labels = [line.split()[0] for line in in_brief("loader").splitlines() if line[:1].strip()]
    assert labels[:7] == ["No:", "Cause", "Line", "Found", "Room", "Change", "CPUs"]


def test_a_doubt_is_shown_and_a_caveat_is_one_option_away():
    brief, whole = (
        feedrate("report", RECORDED / "write-cache", *x).stdout for x in ([], ["--details"])
    )
    assert "suspect ServerCache" in brief
    assert ("Whether it repeats" in brief, "Whether it repeats" in whole) == (False, True)


@pytest.mark.parametrize(
    ("storage", "named"), [({"emptyDir": {}}, "An emptyDir"), (claim("data"), "/mnt/some")]
)
def test_what_was_measured_is_a_folder_that_the_user_knows(tmp_path, storage, named):
    host = {"folder": "/mnt/some", "mountPoint": "/mnt", "filesystem": "xfs"}
    report = FakeRun(tmp_path, storage=storage).attempt([pod(host=host)]).report()
    assert f"- {named}, on the xfs file system at /mnt\n" in render(report, "table")
