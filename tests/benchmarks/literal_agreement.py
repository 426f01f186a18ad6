"""`python -m tests.benchmarks.literal_agreement DIR TRIAL`: our fine-tuning beside the literal run.

Each wearer of a folder is left out in turn. It takes minutes, so `make bench` does not run it.
"""

import sys
from pathlib import Path

import pandas as pd

from gaitloop.learning.calibration import shipped_calibration
from gaitloop.learning.coreset import CORESET_STRIDES
from gaitloop.learning.finetune import train
from gaitloop.learning.pretrain import pretrain
from gaitloop.studies.continual.cohort import recorded_subjects
from gaitloop.studies.parallel import run_trials
from tests.unit.learning.literal import conventional, train_literally

SETTINGS = {
    "Table I": {},
    "highest rate, full replay": {
        "learning_rate": shipped_calibration().highest_rate,
        "replay": CORESET_STRIDES,
    },
}


def errors_of(subject, others):
    model = pretrain({each.name: [each.adaptation, *each.repeats] for each in others}, "paper")
    return {
        f"{label}: {name}": conventional(subject.adaptation, model, trainer, **settings)[0]
        for label, settings in SETTINGS.items()
        for name, trainer in (("ours", train), ("literal", train_literally))
    }


if __name__ == "__main__":
    subjects = recorded_subjects(Path(sys.argv[1]), sys.argv[2])
    cases = [{"subject": s, "others": [o for o in subjects if o is not s]} for s in subjects]
    errors = pd.DataFrame(run_trials(errors_of, cases, "Adapting"), [s.name for s in subjects])
    print(errors.T.assign(mean=errors.mean()).round(4).to_string())
