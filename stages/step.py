"""Run one step of one study: `python -m stages.step STUDY STEP`."""

import sys

from pipeline.base.process import plain_messages
from pipeline.studies.kinds import run_step
from pipeline.studies.study import Study
from pipeline.tracking.monitor import LiveMonitor

if __name__ == "__main__":
    with plain_messages():
        name, step = sys.argv[1:]
        study = Study.in_pipeline(name, monitor=LiveMonitor())
        result = run_step(study, step)
        if step == "present":
            result.save(study.report)
