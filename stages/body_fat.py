"""Write the body-fat data as the workbook that the chapter reads, unless it is there."""

from pipeline.base.process import plain_messages
from pipeline.tables.datasets import provide_body_fat

if __name__ == "__main__":
    with plain_messages():
        provide_body_fat()
