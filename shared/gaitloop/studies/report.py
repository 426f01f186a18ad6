"""One self-contained HTML page of text, tables and figures."""

from pathlib import Path

import jinja2
import pandas as pd
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from gaitloop.files import write_atomically

_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)


class Report:
    """Text and table cells are escaped. Plotly reads a few tags in a figure's own labels."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._blocks: list[Markup] = []
        self._tables: dict[str, pd.DataFrame] = {}

    def heading(self, text: str, level: int = 2) -> None:
        self._blocks.append(Markup("<h{0}>{1}</h{0}>").format(level, text))

    def text(self, text: str) -> None:
        self._blocks.append(Markup("<p>{}</p>").format(text))

    def table(self, table: pd.DataFrame, csv_name: str | None = None) -> None:
        """With a name, the table is also written beside the page."""
        html = table.to_html(index=False, border=0, na_rep="", float_format="{:.3g}".format)
        self._blocks.append(Markup('<div class="table">{}</div>').format(Markup(html)))
        if csv_name:
            self._tables[csv_name] = table

    def figure(self, figure: go.Figure) -> None:
        figure.update_layout(template="simple_white", font_size=14, margin={"t": 60, "r": 20})
        html = figure.to_html(
            full_html=False,
            include_plotlyjs=False,
            div_id=f"figure-{len(self._blocks)}",
            default_height=f"{figure.layout.height or 420}px",
            config={"displaylogo": False},
        )
        self._blocks.append(Markup(html))

    def html(self) -> str:
        template = _TEMPLATES.get_template("report.html")
        return template.render(
            title=self._title, blocks=self._blocks, plotly=Markup(get_plotlyjs())
        )

    def write(self, path: Path) -> None:
        write_atomically(path, self.html().encode())
        for name, table in self._tables.items():
            write_atomically(path.with_name(name), table.to_csv(index=False).encode())
