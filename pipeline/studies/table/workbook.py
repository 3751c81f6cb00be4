"""The workbook with every explained row's attributions."""

import numpy as np
import pandas as pd

from .outcome import Outcome


def attribution_sheets(outcome: Outcome) -> dict[str, pd.DataFrame]:
    table, explained, shapley = outcome.table, outcome.explained, outcome.explained.shapley
    actual, predicted = table.targets[explained.rows], outcome.explained_predictions
    if table.task == "classification":
        actual, predicted = np.array(table.classes)[actual], np.array(table.classes)[predicted.argmax(1)]
    rows, outputs = table.source_rows[explained.rows], outcome.outputs

    def by_output(values: np.ndarray, **more: np.ndarray) -> pd.DataFrame:
        """One line for each row and output. Joined by position, as a feature may have any name."""
        keys = {"row in file": rows.repeat(len(outputs)), "output": np.tile(outputs, len(rows))}
        keys |= {name.replace("_", " "): column.ravel() for name, column in more.items()}
        cells = pd.DataFrame(values.transpose(0, 2, 1).reshape(-1, values.shape[1]), columns=outcome.names)
        return pd.concat([pd.DataFrame(keys), cells], axis=1)

    base = np.tile(shapley.base_values, (len(rows), 1))
    answers = pd.DataFrame({"row in file": rows, "actual": actual, "predicted": predicted})
    sheets = {
        "Shapley values": by_output(
            shapley.values, base_value=base, model_output=base + shapley.values.sum(1)
        ),
        "Rows": pd.concat([answers, outcome.explained_features.reset_index(drop=True)], axis=1),
    }
    if not shapley.exact:
        sheets["Standard errors"] = by_output(shapley.standard_errors)
    return sheets
