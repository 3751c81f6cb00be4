"""glassnet predict"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from ..base.errors import GlassnetError
from ..base.settings import Settings
from ..configuration.compose import compose
from ..configuration.keys import parse_overrides, short_name
from ..studies.table.predictor import load_predictor
from ..tables.layout import distinct_names
from ..tables.names import counted
from ..tables.reading import blaming, read_text
from ..tables.settings import Reading
from ..tables.table import output_names
from ..tables.writing import WRITERS, as_typed
from ..tracking.monitor import LiveMonitor

OPTIONS = ["sheet", "header_row", "missing", "decimal", "date_order", "separator", "encoding"]


class PredictSettings(Settings):
    reading: Reading


def run(model: Path, table: Path, out: Path, explain: bool, overrides: list[str]) -> None:
    if out.suffix.lower() not in WRITERS:
        raise GlassnetError(f"{out} must end in {' or '.join(WRITERS)}")
    if out.exists() and table.exists() and out.samefile(table):
        raise GlassnetError(f"{out} is the table itself; give --out another file")
    changes = parse_overrides(overrides)
    for key in changes:
        if short_name(key) not in OPTIONS:
            raise GlassnetError(f'predict has no setting "{key}"; it takes {", ".join(OPTIONS)}')
    reading = Reading.of(compose("table", changes, schema=PredictSettings)["reading"])
    predictor = load_predictor(model)
    encoder = predictor.saved.encoder
    with blaming(table):
        text = read_text(table, encoder.names[0], reading)
        features = encoder.parse(text.column, text.conventions(reading))
        if features.empty:
            raise GlassnetError("it has no rows under its header")

    outputs, chosen = predictor.outputs(features), np.zeros(len(features), int)
    added = {"prediction": outputs}
    if predictor.classes_ is not None:
        added = {"prediction": predictor.classes_[outputs.argmax(axis=1)]}
        added |= {
            f"probability {name}": own for name, own in zip(predictor.saved.classes, outputs.T, strict=True)
        }
        chosen = outputs.argmax(axis=1) if outputs.shape[1] > 2 else chosen
    if explain:
        monitor = LiveMonitor()
        shapley = predictor.attribute(
            features, on_progress=lambda *count: monitor.progress("shapley", *count)
        )
        values = shapley.values[np.arange(len(features)), :, chosen]
        added |= {f"shapley {name}": own for name, own in zip(encoder.names, values.T, strict=True)}
        pairs = zip(
            output_names(predictor.saved.target, predictor.saved.classes), shapley.base_values, strict=True
        )
        print(
            shapley.method,
            f"They start from the average {'; '.join(f'{x}, {base:.6g}' for x, base in pairs)}.",
        )

    own = [
        (name, cells)
        for name, cells in zip(text.header.names, text.columns, strict=True)
        if name or cells.filled.any()
    ]
    names = distinct_names([*added, *(name or "unnamed" for name, _ in own)])[len(added) :]
    columns = {
        name: as_typed(cells, is_text_file=text.separator is not None)
        for name, (_, cells) in zip(names, own, strict=True)
    }
    WRITERS[out.suffix.lower()](out, pd.DataFrame(columns | added))
    for reason, count in text.left_out.items():
        print(f"Left out: {counted(count, 'row')} ({reason}).")
    if message := predictor.unfamiliar(features):
        print(f"warning: {message}", file=sys.stderr)
    print(f"{out} has {counted(len(features), 'row')}.")
