"""Write the body-fat data as the workbook that the chapter reads."""

import sys
from pathlib import Path

from pipeline.errors import plain_messages
from pipeline.tables.datasets import body_fat
from pipeline.tables.workbook import write_workbook

if __name__ == "__main__":
    with plain_messages():
        write_workbook(Path(sys.argv[1]), {"body fat": body_fat()})
