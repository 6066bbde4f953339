"""Omikuji's test scores on MEDLINE: `python -m lib.bench.outside`. It needs the extra `bench`.

All the models of the stored study are our own code. A tool that others wrote shows whether they are all weak.
"""

import pandas as pd

from data_prep.corpora import load_corpus
from data_prep.corpus import Corpus
from data_prep.splits import patient_groups
from data_prep.storage import read_json
from lib.bench.linear import linear_problem, omikuji_scores, tfidf_coder, train_omikuji
from lib.metrics.report import full_report
from lib.metrics.thresholds import tune_threshold
from lib.sources import stored_result
from lib.study.intervals import as_text, at_least_twice, leave_one_group_out, paired_interval
from lib.study.stored import stored_runs
from lib.study.summaries import Summary, replicates_of

FILE = "omikuji.json"
METRICS = {"MAP": "map", "Micro-F1": "micro_f1", "Macro-F1": "macro_f1_harmonic_all"}


def score_omikuji(corpus: Corpus) -> Summary:
    """It reads the features that `tfidf` reads, and its threshold is tuned on dev like any other."""
    coder, test = tfidf_coder(corpus, same_tokens=True), corpus.split("test")
    problem, codes = linear_problem(corpus, coder), len(coder.labels.codes)
    _, model = train_omikuji(problem)
    threshold = tune_threshold(omikuji_scores(model, problem.dev, codes), problem.gold)
    scores = omikuji_scores(model, coder.features(coder.encode([note.text for note in test])), codes)
    gold, groups = coder.labels.gold(test), patient_groups([note.patient_id for note in test])
    whole, parts = full_report(scores, gold, threshold), leave_one_group_out(scores, gold, threshold, groups)
    replicates = {name: [whole[name], *parts[name]] for name in METRICS.values()}
    about = {"settings": {"seed": 0}, "corpus": {"name": corpus.name, "key": corpus.key}}
    return Summary(about | {"metrics": {}, "jackknife": {"test": replicates}})


def against_omikuji(*labels: str) -> pd.DataFrame:
    """Omikuji's stored scores, and how far some rows of the benchmark lie above them."""
    omikuji = Summary(read_json(stored_result(FILE)))
    rows = {"Omikuji": [f"{omikuji.replicates(metric, 'test')[0]:.3f}" for metric in METRICS.values()]}
    for label in labels:
        runs, gaps = stored_runs("medline", f"benchmark/{label}"), []
        for metric in METRICS.values():
            ours, theirs = (at_least_twice(replicates_of(side, metric)) for side in (runs, [omikuji]))
            gaps.append(as_text(paired_interval(ours, theirs)))
        rows[f"{label}, less Omikuji"] = gaps
    return pd.DataFrame.from_dict(rows, orient="index", columns=list(METRICS)).rename_axis("Model")


if __name__ == "__main__":
    score_omikuji(load_corpus("medline")).write(stored_result(FILE), private=False)
