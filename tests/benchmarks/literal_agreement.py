"""`python -m tests.benchmarks.literal_agreement DIR TRIAL`: `conventional` beside the literal run.

Each wearer of a folder is left out in turn. It takes minutes, so `make bench` does not run it.
"""

import sys
from pathlib import Path

import pandas as pd

from gaitloop.learning.finetune import train
from gaitloop.learning.pretrain import pretrain
from gaitloop.studies.continual.cohort import recorded_subjects
from tests.unit.learning.literal import conventional, train_literally

if __name__ == "__main__":
    subjects, rows = recorded_subjects(Path(sys.argv[1]), sys.argv[2]), []
    for subject in subjects:
        others = {s.name: [s.adaptation, *s.repeats] for s in subjects if s is not subject}
        model = pretrain(others, "paper")
        for name, trainer in (("ours", train), ("literal", train_literally)):
            for seed in (0, 1):
                error, _ = conventional(subject.adaptation, model, trainer, seed)
                rows.append({"wearer": subject.name, "trainer": name, "error_mps": error})
    print(pd.DataFrame(rows).pivot_table("error_mps", "wearer", "trainer", margins=True))
