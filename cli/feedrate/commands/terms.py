"""The options of `report` that put a new question to stored results."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from feedrate.display.output import BAD_USAGE, fail

if TYPE_CHECKING:
    from feedrate_parser.report import Report
    from feedrate_parser.report.forecast import Terms

_FLEET, _PRICES = "A forecast, in place of spec.fleet", "Prices, in place of the spec's"
_MOST_PRICE = 1e9
_OF_FAILURES = ("hours_between_failures", "restart_seconds", "step_seconds")

Accelerators = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=1, max=10**6, rich_help_panel=_FLEET, help="Those of the real job, in all."
    ),
]
AcceleratorsPerNode = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=1, max=512, rich_help_panel=_FLEET, help="By default as in a tested pod."
    ),
]
DatasetSize = Annotated[
    str | None,
    typer.Option(metavar="SIZE", rich_help_panel=_FLEET, help="Of the real job, such as 200Ti."),
]
HoursBetweenFailures = Annotated[
    float | None,
    typer.Option(metavar="HOURS", rich_help_panel=_FLEET, help="Give the best interval of saves."),
]
RestartSeconds = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS", rich_help_panel=_FLEET, help="Besides restoring; 300 by default."
    ),
]
StepSeconds = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", rich_help_panel=_FLEET, help="Give that interval in steps."),
]
HourlyPrice = Annotated[
    float | None,
    typer.Option(
        metavar="PRICE",
        min=0,
        max=_MOST_PRICE,
        rich_help_panel=_PRICES,
        help="Price the accelerators' idle time.",
    ),
]
MonthlyPrices = Annotated[
    list[str] | None,
    typer.Option(
        "--storage-monthly-price",
        metavar="[NAME=]PRICE",
        rich_help_panel=_PRICES,
        help="Of the storage as tested. Repeat it with the name of each variant or run.",
    ),
]
Currency = Annotated[
    str | None, typer.Option(metavar="NAME", rich_help_panel=_PRICES, help="Such as USD.")
]


@dataclass(frozen=True)
class Question:
    terms: dict[str, object]
    prices: dict[str, float]
    """By a variant's or a run's name, or by none."""

    @classmethod
    def of(cls, dataset_size: str | None, prices: list[str] | None, **terms: object) -> "Question":
        """Ends the command if an option is wrong."""
        if dataset_size or any(terms[name] is not None for name in ("currency", *_OF_FAILURES)):
            from pydantic import Field

            from feedrate_api import values
            from feedrate_api.resource import fleet

            terms["dataset_bytes"] = _checked(values.Size, dataset_size, "--dataset-size")
            _checked(fleet.Currency, terms["currency"], "--currency")
            for name in _OF_FAILURES:
                bounds = fleet.Fleet.model_fields[name].metadata
                finite = Annotated[float, *bounds, Field(allow_inf_nan=False)]
                _checked(finite, terms[name], f"--{name.replace('_', '-')}")
        named = (each.rpartition("=") for each in prices or [])
        return cls(
            {name: value for name, value in terms.items() if value is not None},
            {name: _price(price) for name, _, price in named},
        )

    def put_to(self, report: "Report") -> "Report":
        from feedrate_parser.wording.forecasts import with_forecasts

        price = self.terms.get("accelerator_hourly_price")
        if isinstance(price, float):
            report.points = [point.priced(price) for point in report.points]
        if not (self.terms or self.prices):
            return report
        variants = {
            str(p.parameters["variant"]) for p in report.points if "variant" in p.parameters
        }
        known = sorted(variants | {run.name for run in report.runs})
        for name in self.prices.keys() - {"", *known}:
            problem = f"no variant or run is called {name}; there are {', '.join(known)}"
            fail(f"--storage-monthly-price: {problem}", BAD_USAGE)
        for run in report.runs:
            run.terms = self._over(run.terms, run.name, variants)
        sized = self.terms.keys() & {
            "accelerators",
            "accelerators_per_node",
            "dataset_bytes",
            *_OF_FAILURES,
        }
        if sized and not report.runs:
            fail("a forecast takes a run of Feedrate's: DLIO's own files do not show the limits")
        if sized and not any(run.terms.accelerators for run in report.runs):
            fail("a forecast needs --accelerators", BAD_USAGE)
        return with_forecasts(report)

    def _over(self, terms: "Terms", run: str, variants: set[str]) -> "Terms":
        price = self.prices.get(run, self.prices.get(""))
        by_variant = {name: x for name, x in self.prices.items() if name in variants}
        if price is None:
            price, by_variant = (
                terms.storage_monthly_price,
                terms.variant_monthly_prices | by_variant,
            )
        prices = {"storage_monthly_price": price, "variant_monthly_prices": by_variant}
        return terms.model_copy(update=self.terms | prices)


def _price(text: str) -> float:
    try:
        price = float(text)
    except ValueError:
        price = math.nan
    if not 0 <= price <= _MOST_PRICE:
        fail(f"--storage-monthly-price: {text!r} should be a plain number, as 9000 is", BAD_USAGE)
    return price


def _checked(kind: Any, value: object, option: str) -> object:
    from pydantic import TypeAdapter, ValidationError

    from feedrate_api.errors import explain

    try:
        return None if value is None else TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        fail(explain(error, option), BAD_USAGE)
