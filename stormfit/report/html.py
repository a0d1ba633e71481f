"""A job's report: one HTML file that needs no network."""

from functools import cache
from importlib.resources import files
from pkgutil import resolve_name
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from stormfit import __version__
from stormfit.api.resources import KINDS
from stormfit.report import words
from stormfit.report.figures import TEMPLATE, figure_json
from stormfit.wording import count, listed
from stormfit.work import Outcome

FILTERS = (
    count, words.day, words.duration, words.efficiency, words.fixed, listed, words.number, words.rain,
    words.sentence_case, words.share, words.short, words.signed, words.unit, words.when, words.with_unit, words.word,
)  # fmt: skip


def render_report(outcome: Outcome[Any]) -> str:
    """The same outcome always gives the same text. Save it as UTF-8."""
    result = outcome.result
    template = _environment().get_template(f"{result.kind}.html")
    parts = resolve_name(f"stormfit.{KINDS[result.kind].report}")(outcome)
    return template.render(result=result, spec=result.spec, trials=outcome.trials, **parts)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("stormfit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {each.__name__: each for each in FILTERS}
    environment.filters["figure_json"] = lambda figure: Markup(figure_json(figure))
    plotly_js = (files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")
    environment.globals |= {"plotly_js": Markup(plotly_js), "figure_template": TEMPLATE, "version": __version__}
    return environment
