"""What the evidence coder costs: `python -m lib.bench.evidence predict`, or `train [SHARE]` at MIMIC's shape."""

import json
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import torch

from data_prep.corpora import load_corpus
from data_prep.simulator.catalogue import MIMIC_NOTES
from lib.bench.measure import peak_megabytes
from lib.bench.workloads import mimic_shaped_corpus
from lib.predict import predict
from lib.recipes import settings_for
from lib.runs import cached_run, train_run

HELD_OUT = 100


def coding_rate() -> dict[str, float]:
    """Codes and evidence for CodiEsp-D's dev notes, from a run that has read only one other note."""
    corpus = load_corpus("codiesp-d")
    run = cached_run(corpus, settings_for("evidence", "small"))
    predict(run, {"first": corpus.split("train")[0].text})
    notes, start = {document.doc_id: document.text for document in corpus.split("dev")}, time.process_time()
    predict(run, notes)
    return {"notes": len(notes), "notes_per_second": len(notes) / (time.process_time() - start)}


def training_cost(share: float) -> dict[str, float]:
    """A whole run without spans on a share of MIMIC-III's training notes, simulated at their length."""
    size = round(share * MIMIC_NOTES)
    corpus = mimic_shaped_corpus(size + 2 * HELD_OUT)
    splits = ["train"] * size + ["dev"] * HELD_OUT + ["test"] * HELD_OUT
    documents = (
        replace(document, split=split, evidence=())
        for document, split in zip(corpus.documents, splits, strict=True)
    )
    corpus, start = replace(corpus, documents=tuple(documents)), time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        run = train_run(corpus, settings_for("evidence", "paper"), Path(folder, "run"))
    return {
        "notes": size,
        "words": sum(len(document.text.split()) for document in corpus.split("train")),
        "codes": len(corpus.labels),
        "seconds": time.process_time() - start,
        "megabytes": peak_megabytes(),
        "dev_map": run.metrics["dev"]["map"],
    }


if __name__ == "__main__":
    torch.set_num_threads(1)
    print(
        json.dumps(coding_rate() if sys.argv[1] == "predict" else training_cost(float([*sys.argv, "1"][2])))
    )
