"""The evidence coder's stored scores, beside the published records of the three open tasks."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from lib.study.intervals import as_text, interval_over_notes
from lib.study.programme import CORPUS_NAMES
from lib.study.stored import stored_rows, stored_runs

# MAP and F1 on the official test sets: the best published figures that we could confirm, and the aims that we set.
RECORDS = {"codiesp-d": (0.662, 0.687), "codiesp-p": (0.544, 0.579), "cantemist": (0.884, 0.842)}
AIMS = {"codiesp-d": (0.78, 0.76), "codiesp-p": (0.65, 0.62), "cantemist": (0.90, 0.85)}
MEASURES = {"MAP": "map", "F1": "micro_f1"}
BEST = "Train and dev"
PARTS = {
    "spans": "coders' spans, guessed in their place",
    "phrases": "marked phrases as entries",
    "titles": "titles as entries",
    "unseen": "codes that no training note has",
    "spelling": "links by spelling",
    "abbreviations": "abbreviations",
    "tagger": "the tagger",
    "context": "the correction by context",
    "rivals": "rivals",
    "counting": "counting words, and the codes' company",
}


def in_use_of(folder: str, reference: str = f"evidence/{BEST}") -> Mapping[str, Any]:
    return stored_runs(folder, reference)[0].record["in_use"]


def official_table() -> pd.DataFrame:
    """Each corpus's published record, and then our runs with their intervals."""
    rows = []
    for folder, record in RECORDS.items():
        rows.append((CORPUS_NAMES[folder], "Best published", *map("{:.3f}".format, record)))
        for label in stored_rows(folder, "evidence"):
            official = in_use_of(folder, f"evidence/{label}")["official"]
            cells = ("{:.3f} ({:.3f} to {:.3f})".format(*official[metric]) for metric in MEASURES.values())
            rows.append((CORPUS_NAMES[folder], f"Ours: {label.lower()}", *cells))
    return pd.DataFrame(rows, columns=["Corpus", "System", *MEASURES])


def standing() -> pd.DataFrame:
    """For each corpus and measure: whether our interval clears the record, and our score meets the aim."""
    rows = []
    for folder in RECORDS:
        for (name, metric), record, aim in zip(MEASURES.items(), RECORDS[folder], AIMS[folder], strict=True):
            ours, low, high = in_use_of(folder)["official"][metric]
            side = "above" if low > record else "below" if high < record else "level"
            rows.append(
                (CORPUS_NAMES[folder], name, ours, record, side, aim, "met" if ours >= aim else "missed")
            )
    return pd.DataFrame(
        rows, columns=["Corpus", "Measure", "Ours", "Published", "Ours is", "Aim", "The aim is"]
    )


def parts_table() -> pd.DataFrame:
    """What CodiEsp-D's dev scores lose without each part, with intervals over notes."""
    runs = {label: summaries[0] for label, summaries in stored_rows("codiesp-d", "evidence-parts").items()}
    changes = {
        name: {
            words: interval_over_notes(
                runs[part].replicates(metric, "dev") - runs["nothing"].replicates(metric, "dev")
            )
            for part, words in PARTS.items()
        }
        for name, metric in MEASURES.items()
    }
    return pd.DataFrame(changes).sort_values("MAP").map(as_text).rename_axis("Without")


def compared_in_use() -> dict[tuple[str, str], Mapping[str, Any]]:
    """By corpus and model: the evidence coder, and the better of the papers' models where the study has it."""
    found = {}
    for folder in RECORDS:
        found[CORPUS_NAMES[folder], "evidence"] = in_use_of(folder)
        if stored_rows(folder, "benchmark"):
            found[CORPUS_NAMES[folder], "discnet-re"] = in_use_of(folder, "benchmark/DiscNet+RE")
    return found


def automation_table(measured: Mapping[tuple[str, str], Mapping[str, Any]]) -> pd.DataFrame:
    rows = [
        (*key, aim, *(f"{share:.0%}" for share in shares.values()))
        for key, in_use in measured.items()
        for aim, shares in in_use["automation"].items()
    ]
    return pd.DataFrame(
        rows, columns=["Corpus", "Model", "Aim", "Precision", "Automatic", "Suggested", "Left"]
    )
