"""`feedrate report`: reads result trees, ours or anyone's DLIO output."""

import gc
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from feedrate.commands import terms
from feedrate.commands.names import (
    OPERATOR_NAMESPACE,
    InNamespace,
    OperatorNamespace,
    complete,
    connected,
    lone_name,
)
from feedrate.display.output import FORMAT_HELP, Output, emit, fail, format_for, say
from feedrate.manifests import Context

if TYPE_CHECKING:
    from feedrate_parser.report import Report

_PROGRESS_SECONDS = 2
_MOST_SKIPPED = 20


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"
    HTML = "html"


FormatOption = Annotated[Format | None, typer.Option("--format", help=FORMAT_HELP)]
Details = Annotated[
    bool, typer.Option("--details", help="In a terminal: every table, note and caveat.")
]


def report(
    urls: Annotated[
        list[str],
        typer.Argument(
            metavar="URL...",
            autocompletion=complete,
            help="Folders, gs:// or s3:// prefixes, and saved reports in JSON; or the name of "
            "one run or series on the cluster.",
        ),
    ],
    kind: FormatOption = None,
    output: Output = None,
    details: Details = False,
    all_steps: Annotated[
        bool,
        typer.Option("--all-steps", help="Read the ranks' raw step times, however many they are."),
    ] = False,
    accelerators: terms.Accelerators = None,
    accelerators_per_node: terms.AcceleratorsPerNode = None,
    dataset_size: terms.DatasetSize = None,
    hours_between_failures: terms.HoursBetweenFailures = None,
    restart_seconds: terms.RestartSeconds = None,
    step_seconds: terms.StepSeconds = None,
    accelerator_hourly_price: terms.HourlyPrice = None,
    storage_monthly_prices: terms.MonthlyPrices = None,
    currency: terms.Currency = None,
    namespace: InNamespace = None,
    context: Context = None,
    operator_namespace: OperatorNamespace = OPERATOR_NAMESPACE,
) -> None:
    """Read result trees, Feedrate's or anyone's DLIO output, and report on them.

    Example: feedrate report gs://my-results/team-a --output report.html
    """
    question = terms.Question.of(
        dataset_size,
        storage_monthly_prices,
        accelerators=accelerators,
        accelerators_per_node=accelerators_per_node,
        hours_between_failures=hours_between_failures,
        restart_seconds=restart_seconds,
        step_seconds=step_seconds,
        accelerator_hourly_price=accelerator_hourly_price,
        currency=currency,
    )
    if name := lone_name(urls):
        found = _on_cluster(name, context, namespace, operator_namespace)
    else:
        found = load(urls, all_steps)
    show(question.put_to(found), kind, output, details)
    if not any(point.trials for point in found.points):
        fail("no trial finished, so nothing was measured")


def _on_cluster(name: str, context: str | None, namespace: str | None, installed: str) -> "Report":
    from feedrate.cluster.results import report_of
    from feedrate.cluster.runs import named
    from feedrate_parser.reading.saved import saved_text
    from feedrate_parser.report import Report

    with connected(context, namespace, or_folder=name) as cluster:
        runs = named(cluster, name)
        run = next((run for run in runs if run.succeeded("report")), runs[0])
        if run is not runs[0]:
            say(f"{runs[0].name} is later, but has no report: {runs[0].status.message}")
        say(f"The report of {run.name}{'' if run.status.finished else ', which has not ended'}")
        return Report.model_validate_json(saved_text(report_of(run, installed)))


def show(report: "Report", kind: Format | None, output: Path | None, details: bool) -> None:
    from feedrate_parser.formats import render
    from feedrate_parser.formats.remarks import skipped

    kind = kind or format_for(output, Format)
    emit(render(report, kind.value, output is None and sys.stdout.isatty(), details), output)
    if kind is Format.CSV:  # which holds figures alone
        for line in skipped(report, _MOST_SKIPPED):
            say(f"Left out: {line}")


@contextmanager
def without_collection() -> Iterator[None]:
    """Reading makes millions of objects and no cycles. Searching them takes a third of the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@without_collection()
def load(urls: list[str], all_steps: bool = False) -> "Report":
    """Ends the command if there is nothing to report."""
    from feedrate_parser.build import SharedNameError, joined

    files = [url for url in urls if Path(url).is_file()]
    reports = [_saved(Path(file)) for file in files]
    if trees := [url for url in urls if url not in files]:
        reports.append(_read(trees, all_steps))
    try:
        return joined(reports) if reports[1:] else reports[0]
    except SharedNameError as error:
        fail(
            f"{error}. Give their result trees in place of saved reports, and each point is "
            "named after its run."
        )


def _read(urls: list[str], all_steps: bool) -> "Report":
    from feedrate_parser.build import read_trees
    from feedrate_parser.formats.remarks import skipped
    from feedrate_store import StoreError, open_store

    try:
        found = read_trees([open_store(url) for url in urls], _Progress(), all_steps)
    except StoreError as error:
        fail(str(error))
    if not found.points and not found.runs:
        hint = "Feedrate looks, at any depth, for its own run.json and for DLIO's summary.json."
        left_out = skipped(found, _MOST_SKIPPED)
        fail("\n".join([f"no usable results in {', '.join(urls)}", *left_out, hint]))
    return found


def _saved(path: Path) -> "Report":
    from feedrate_parser.reading.saved import saved_text
    from feedrate_parser.report import Report

    try:
        return Report.model_validate_json(saved_text(path.read_bytes()))
    except OSError as error:
        fail(f"{path}: {error.strerror}")
    except ValueError:
        fail(f"{path} is not a Feedrate report in JSON. To read results, give their folder.")


class _Progress:
    """Says nothing of a short parse, and a line now and then of a long one."""

    def __init__(self) -> None:
        self._said = time.monotonic()

    def __call__(self, text: str) -> None:
        if (now := time.monotonic()) - self._said >= _PROGRESS_SECONDS:
            self._said = now
            say(text)
