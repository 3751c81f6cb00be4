"""Draw and describe a table's model, and write its workbook."""

from pipeline.studies.table.present import present
from pipeline.studies.table.record import record

from .runner import run

if __name__ == "__main__":
    run(present, record)
