"""Reports and comparisons for a terminal of 100 columns."""

from collections.abc import Iterable, Iterator
from io import StringIO

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from feedrate_parser import words
from feedrate_parser.formats import filed, forecasts, remarks, tables
from feedrate_parser.report import Report
from feedrate_parser.wording import answer

WIDTH = 100
_MOST_SKIPPED = 20
_NEEDED = ("Runs", "Partial", "Measured", "Notes")
_OF_A_FORECAST = ("Gets", "Limit", "Takes", "Loses")
_WORDS = ("Unit", "Target", "Verdict", "Rank", "Call", "Filed")
_STYLES = {
    **dict.fromkeys(("valid", "met", "better"), "green"),
    **dict.fromkeys(("suspect", "mean only", "noise unknown", "missing", "added"), "yellow"),
    **dict.fromkeys(("invalid", "missed", "worse"), "red"),
    "note": "cyan",
}


def render(report: Report, colour: bool, details: bool) -> str:
    """Other people's results have no diagnosis, so their tables are the answer."""
    return show(_parts(report) if details or not report.runs else _in_brief(report), colour)


def show(parts: Iterable[RenderableType], colour: bool) -> str:
    page = StringIO()
    console = Console(file=page, width=WIDTH, force_terminal=colour, force_jupyter=False)
    for number, part in enumerate(parts):
        console.line(min(number, 1))
        console.print(part)
    return "".join(f"{line.rstrip()}\n" for line in page.getvalue().splitlines())


def grid(table: tables.Table) -> RenderableType:
    drawn = Grid(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), header_style=""
    )
    for column, name in enumerate(table.header):
        if table.is_text(column):
            drawn.add_column(Text(name), overflow="fold", no_wrap=name in _WORDS)
        else:
            # A heading may wrap, but a figure may not.
            widest = max(len(text) for text in (*name.split(), *(r[column] for r in table.rows)))
            drawn.add_column(Text(name), justify="right", min_width=widest)
    for row in table.rows:
        drawn.add_row(*(Text(cell, _STYLES.get(cell, "")) for cell in row))
    return Group(Text(table.title, "bold"), drawn)


def _parts(report: Report) -> Iterator[RenderableType]:
    yield Text(words.printable_lines(report.answer), "bold")
    yield from map(grid, filed.tables(report) + tables.overview(report))
    if concerns := remarks.concerns(report):
        yield _hanging("Reasons", map(_concern, concerns))
    yield from _lists(report, remarks.lists(report))
    yield from _labelled(remarks.diagnoses(report))
    yield from map(grid, forecasts.needs(report))
    yield from _labelled(forecasts.sections(report))
    yield from _recommendation(report)


def _in_brief(report: Report) -> Iterator[RenderableType]:
    """The answer, the cause, the change, and what casts doubt on them."""
    lead, lists = report.leading_point, remarks.lists(report)
    if lead and lead.diagnosis and lead.answer != "NoAnswer" and remarks.is_alone(report):
        yield Text(words.printable_lines(" ".join(answer.outcome(lead))), "bold")
        lists.pop("Notes", None)
    else:
        yield Text(words.printable_lines(report.answer), "bold")
        yield from map(grid, tables.in_brief(report))
    if lead and lead.diagnosis:
        title = "" if remarks.is_alone(report) else f"Diagnosis of {lead.name}"
        yield from _labelled({title: remarks.in_brief(report, lead)})
    if doubts := [each for each in remarks.concerns(report) if each.reason.severity != "note"]:
        yield _hanging("Doubts", map(_concern, doubts))
    yield from _lists(report, {title: lists[title] for title in _NEEDED if title in lists})
    shown = dict(list(forecasts.sections(report).items())[:1])
    yield from _labelled(
        {
            title: {label: text for label, text in parts.items() if label in _OF_A_FORECAST}
            for title, parts in shown.items()
        }
    )
    yield from _recommendation(report)
    yield Text("`feedrate report --details` has the tables, and what was not checked.", "dim")


def _lists(report: Report, lists: dict[str, list[str]]) -> Iterator[RenderableType]:
    for title, lines in (lists | {"Left out": remarks.skipped(report, _MOST_SKIPPED)}).items():
        if lines:
            yield _hanging(title, ((Text("-"), line) for line in lines))


def _recommendation(report: Report) -> Iterator[RenderableType]:
    if advised := report.recommendation:
        yield Text(words.printable_lines(f"{advised.headline} {advised.more}"), "bold")


def _labelled(sections: dict[str, dict[str, str]]) -> Iterator[RenderableType]:
    for title, parts in sections.items():
        rows = (
            (Text("" if number else label, "cyan"), line)
            for label, text in parts.items()
            for number, line in enumerate(text.splitlines())
        )
        if parts:
            yield _hanging(words.printable(title), rows)


def _concern(concern: remarks.Concern) -> tuple[Text, str]:
    reason = concern.reason
    where = f". {concern.where}" if concern.where else ""
    return Text(
        reason.severity, _STYLES[reason.severity]
    ), f"{reason.code}{where}: {reason.message}"


def _hanging(title: str, rows: Iterable[tuple[Text, str]]) -> RenderableType:
    drawn = Grid.grid(padding=(0, 1))
    drawn.add_column(no_wrap=True)
    drawn.add_column(overflow="fold")
    for mark, line in rows:
        drawn.add_row(mark, Text(words.printable_lines(line)))
    return Group(Text(title, "bold"), drawn) if title else drawn
