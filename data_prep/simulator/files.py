"""The simulated corpus as MIMIC-III's files, read back by the MIMIC reader."""

import csv
import json
from contextlib import ExitStack
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path
from typing import Any

from data_prep.codes import Icd9
from data_prep.corpus import Corpus, Evidence
from data_prep.progress import progress
from data_prep.readers.mimic_tables import MIMIC3, read_admissions
from data_prep.simulator.admissions import admissions
from data_prep.simulator.dials import Dials
from data_prep.simulator.summary import Writer
from data_prep.splits import split_by_patient
from data_prep.storage import cached, digest

ADDENDUM_SHARE = 0.08
CODE_COLUMNS = "ROW_ID SUBJECT_ID HADM_ID SEQ_NUM ICD9_CODE"
COLUMNS = {
    "NOTEEVENTS": "ROW_ID SUBJECT_ID HADM_ID CHARTDATE CHARTTIME STORETIME CATEGORY DESCRIPTION CGID ISERROR TEXT",
    "DIAGNOSES_ICD": CODE_COLUMNS,
    "PROCEDURES_ICD": CODE_COLUMNS,
}


def write_mimic_files(dials: Dials, folder: Path) -> None:
    """Three of MIMIC-III's tables, and `truth.jsonl` with what no real hospital could tell."""
    rows, system = count(1), Icd9()
    with ExitStack() as stack:
        truth = stack.enter_context((folder / "truth.jsonl").open("w", encoding="utf-8"))
        tables = {}
        for name, columns in COLUMNS.items():
            file = stack.enter_context((folder / f"{name}.csv").open("w", newline="", encoding="utf-8"))
            tables[name] = csv.writer(file, lineterminator="\n")
            tables[name].writerow(columns.split())
        for admission in progress(admissions(dials), "Simulating", dials.admissions):
            ids = (admission.patient_id, admission.admission_id)
            writer = Writer(admission, dials)
            text, evidence = writer.write()
            notes = {"Report": text}
            if writer.random.random() < ADDENDUM_SHARE:
                notes["Addendum"] = f"Addendum:\n{writer.say('addendum')}\n"
            for description, note in notes.items():
                about = ("2100-01-01", "", "", "Discharge summary", description, "", "")
                tables["NOTEEVENTS"].writerow((next(rows), *ids, *about, note))
            for place, code in enumerate(admission.codes, start=1):
                table = tables["PROCEDURES_ICD" if system.kind(code) == "procedure" else "DIAGNOSES_ICD"]
                table.writerow((next(rows), *ids, place, code.replace(".", "")))
            record = {
                "doc_id": str(admission.admission_id),
                "smoking": admission.smoking,
                "old_edition": admission.old_edition,
                "past": [condition.code for condition in admission.past],
                "mentions": [(mention.code, *mention.spans[0]) for mention in evidence],
            }
            truth.write(json.dumps(record) + "\n")


def simulated_folder(dials: Dials) -> Path:
    """The files for these dials. Any change to the simulator's source writes them anew."""
    source = [path.read_text(encoding="utf-8") for path in sorted(Path(__file__).parent.glob("*.*"))]
    return cached("simulated", digest(asdict(dials), source), lambda folder: write_mimic_files(dials, folder))


def read_truth(dials: Dials) -> dict[str, dict[str, Any]]:
    """For each document: `smoking`, `old_edition`, uncoded `past` illnesses, and `mentions` as (code, start, end)."""
    with (simulated_folder(dials) / "truth.jsonl").open(encoding="utf-8") as lines:
        return {record["doc_id"]: record for record in map(json.loads, lines)}


def read_simulated(name: str) -> Corpus:
    """`simulated`, or with dials turned, `simulated:history=0,admissions=500`."""
    dials = Dials.parse(name.partition(":")[2])
    truth = read_truth(dials)
    documents = []
    for document in read_admissions(simulated_folder(dials), MIMIC3, "icd9")[0]:
        mentions = (mention for mention in truth[document.doc_id]["mentions"] if mention[0] in document.codes)
        evidence = tuple(Evidence(code, ((start, end),)) for code, start, end in mentions)
        documents.append(replace(document, evidence=evidence))
    credit = "No note describes a real person."
    return Corpus(name, "simulated", "en", Icd9(), split_by_patient(documents), credit)
