"""The files that hold rows of the table: the explained test rows' attributions, and the background."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from ...base import storage
from ...base.files import whole_file
from ...studies.table.results import TableResults
from ...studies.table.saved import BACKGROUND, Background, SavedModel
from ...tables.layout import distinct_names
from ...tables.table import typed_labels
from ...tables.workbook import write_workbook
from ..record import ROWS_PAGE

WORKBOOK, ALL_VALUES = "attributions.xlsx", "attributions.parquet"
ROW_FILES = {
    ROWS_PAGE: "Any row's prediction, and what led to it.",
    WORKBOOK: "The explained test rows, with their predictions and Shapley values.",
    ALL_VALUES: "The Shapley values for every class; the workbook has each row's predicted and actual one.",
    BACKGROUND: "The encoded training rows, against which the model explains new ones.",
}
MOST_VALUES = 1_000_000  # in a sheet that has a line for every class
ROWS_AT_ONCE = 50


def write_row_files(results: TableResults, folder: Path) -> None:
    table, explained, shapley = results.table, results.explained, results.explained.shapley
    actual, predicted = table.targets[explained.rows], results.explained_predictions
    in_file, outputs = table.source_rows[explained.rows], np.array(results.outputs, object)
    every_output = in_workbook = np.ones((len(in_file), len(outputs)), bool)
    named = {"row in file": in_file}
    if table.identifiers:
        named[distinct_names([*named, table.identifiers.name])[1]] = np.array(
            table.identifiers.at(explained.rows), object
        )
    chances = {}
    if table.task == "classification":
        chances = {f"probability {name}": own for name, own in zip(table.classes, predicted.T, strict=True)}
        predicted = predicted.argmax(1)
        if len(outputs) > 2 and shapley.values.size > MOST_VALUES:
            in_workbook = (np.arange(len(outputs)) == np.stack([actual, predicted])[..., None]).any(0)
        actual, predicted = (typed_labels(table.classes, table.label_type)[x] for x in (actual, predicted))

    def lines(values: np.ndarray, chosen: np.ndarray, **more: np.ndarray) -> pd.DataFrame:
        """One line for each chosen row and output. Joined by position, as a feature may have any name."""
        row, output = chosen.nonzero()
        keys = {"output": outputs[output]} | {name.replace("_", " "): x[chosen] for name, x in more.items()}
        cells = pd.DataFrame(values[row, :, output], columns=results.names, copy=False)
        return pd.concat(
            [pd.DataFrame(named).take(row).reset_index(drop=True), pd.DataFrame(keys), cells], axis=1
        )

    base = np.tile(shapley.base_values, (len(in_file), 1))
    ends = {"predicted": np.broadcast_to(predicted[:, None], base.shape)}
    if chances:  # of each line's own class
        ends["probability"] = results.explained_predictions[:, -len(outputs) :]
    ends |= {"base_value": base, "model_output": base + shapley.values.sum(1)}
    answers = pd.DataFrame({"actual": actual, "predicted": predicted, **chances})
    sheets = {
        "Shapley values": lines(shapley.values, in_workbook, **ends),
        "Rows": pd.concat(
            [pd.DataFrame(named), answers, results.explained_features.reset_index(drop=True)], axis=1
        ),
    }
    if not shapley.exact:
        sheets["Standard errors"] = lines(shapley.standard_errors, in_workbook)
    write_workbook(folder / WORKBOOK, sheets)
    if in_workbook.all():
        return

    def block(start: int) -> pa.Table:
        chosen = every_output & (np.arange(len(in_file)) // ROWS_AT_ONCE == start)[:, None]
        frame = lines(shapley.values, chosen, **ends)
        if not shapley.exact:
            errors = lines(shapley.standard_errors, chosen).iloc[:, -len(results.names) :]
            frame = pd.concat([frame, errors.add_prefix("standard error of ")], axis=1)
        return pa.Table.from_pandas(frame.set_axis(distinct_names(list(frame.columns)), axis=1))

    with (
        whole_file(folder / ALL_VALUES) as draft,
        ParquetWriter(draft, block(0).schema, use_dictionary=False) as file,
    ):
        for start in range(-(-len(in_file) // ROWS_AT_ONCE)):
            file.write_table(block(start))


def write_background(results: TableResults, model_file: Path, folder: Path) -> None:
    """What the saved model needs to explain new rows."""
    saved, rows = storage.load(model_file, SavedModel), results.whole.rows if results.whole else results.split
    inputs = saved.encoder.encode(results.table.features.iloc[rows.train])
    storage.save(folder / BACKGROUND, Background(saved.mark, inputs))
