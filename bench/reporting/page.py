"""Renders a page that stands alone. Its template extends `frame.html`, and may use `parts.html`."""

import io
import warnings
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from bench.analysis import score_texts
from bench.analysis.scores import SPEEDS
from bench.version import VERSION
from scenarios.units import show

WIDTH = 7.4  # inches: the text of an A4 or Letter page
_STYLE: Any = {
    "font.size": 8,
    "text.parse_math": False,  # Users' names stay text.
    "svg.fonttype": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a929b",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e4e7eb",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.0,
    "legend.frameon": False,
    "xtick.color": "#4a525b",
    "ytick.color": "#4a525b",
}


def render(template: str, **values: Any) -> bytes:
    environment = Environment(
        loader=PackageLoader("bench.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"texts": score_texts, "show": show, "SPEEDS": SPEEDS}
    made = f"thrusterbench {VERSION} on {datetime.now():%Y-%m-%d %H:%M}"
    return environment.get_template(template).render(made=made, **values).encode(errors="replace")


@contextmanager
def drawing(height: float) -> Iterator[Figure]:
    """A figure as wide as the page, in its style. Call `image` before leaving."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser's fonts draw the text.
        yield Figure((WIDTH, height), layout="constrained")


def image(figure: Figure) -> str:
    """For the `src` of an `img`, in which an SVG can neither run nor fetch anything."""
    figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(svg.getvalue()).decode()
