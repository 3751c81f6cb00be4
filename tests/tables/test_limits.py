import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from glassnet.base.errors import GlassnetError

# Reads each file and prints its refusal. Running out of memory or time kills the process.
CAPPED_READER = """
import json, resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from glassnet.base.errors import GlassnetError
from glassnet.tables.reading import read_table
from glassnet.tables.settings import Reading
for name in sys.argv[2:]:
    try:
        read_table(Path(name), "price", Reading(**json.loads(sys.argv[1])))
    except GlassnetError as error:
        print(error)
"""


def huge_file(path):
    with path.open("wb") as file:
        file.truncate(1_000_000_001)


def far_cell(row, column):
    def write(path):
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            sheet.write(0, 0, "price")
            sheet.write(row, column, 1)

    return write


def repeated_text(path):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet().write_column(0, 0, ["x" * 32_000] * 70_000)


def huge_when_unpacked(path):
    """The archive's directory states the size, so the test need not pack that much."""
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.getinfo("xl/workbook.xml").file_size = 2_000_000_000


OVERSIZED = {
    "bytes.csv": (huge_file, "1,000,000,001 bytes, and the limit is 1,000,000,000"),
    "rows.csv": (lambda path: path.write_text("x,price\n" + "1,2\n" * 5_000_001), "5,000,001 rows"),
    "columns.csv": (lambda path: path.write_text("price" + ",x" * 5_000), "5,001 columns"),
    "cells.csv": (
        lambda path: path.write_text("price" + ",x" * 4_000 + "\n1,2" * 30_000),
        "cells, and the limit",
    ),
    "rows.parquet": (
        lambda path: pd.DataFrame({"price": np.zeros(5_000_001, bool)}).to_parquet(path),
        "5,000,001 rows",
    ),
    "corner.xlsx": (far_cell(1_048_575, 16_383), "reaches row 1,048,576 and column 16,384"),
    "bottom.xlsx": (far_cell(1_048_575, 90), "reaches row 1,048,576 and column 91"),
    "text.xlsx": (repeated_text, "bytes of text"),
    "unpacked.xlsx": (huge_when_unpacked, "2,000,000,000 bytes unpacked"),
}


@pytest.fixture(scope="module")
def refusals(tmp_path_factory, defaults):
    folder = tmp_path_factory.mktemp("limits")
    for name, (write, _) in OVERSIZED.items():
        write(folder / name)
    command = [sys.executable, "-c", CAPPED_READER, json.dumps(defaults), *(folder / x for x in OVERSIZED)]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return dict(line.split(": ", 1) for line in printed.splitlines())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
@pytest.mark.parametrize("name", OVERSIZED)
def test_oversized_files_are_refused_under_a_cap_on_memory_and_time(refusals, name):
    assert OVERSIZED[name][1] in refusals[name]


@pytest.mark.parametrize("classes", [101, 10_001])
def test_too_many_classes(read, classes):
    with pytest.raises(GlassnetError, match=f"{classes:,} classes in .* rows, and the limit is 100"):
        read("x,price\n" + "".join(f"{row % 7},class {row % classes}\n" for row in range(2 * classes)))


def test_a_column_with_too_many_categories_is_left_out(read):
    text = "x,c,price\n" + "".join(f"{row % 7},k{row % 10_001},{row % 5}\n" for row in range(30_003))
    assert "10,001 different values, and the limit is 10,000" in read(text).columns[1].note
