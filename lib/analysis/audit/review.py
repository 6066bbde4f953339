"""A sheet of doubtful cases for a person to check, and the estimates corrected by their answers."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd

from data_prep.corpus import Corpus
from data_prep.errors import UserError, check_choice
from data_prep.readers.cells import is_blank
from data_prep.readers.tables import read_table
from data_prep.storage import digest, write_whole
from data_prep.text.printable import one_line
from data_prep.text.tidy import unix_lines
from lib.analysis.audit.estimates import Share, outcomes
from lib.analysis.audit.smoking import STATUSES

FORMAT_VERSION = 1
CASES_IN_A_CATEGORY, DRAWS, PRIOR = 10, 400, 0.2
ANSWERS = (*STATUSES, "unclear")
COLUMNS = ("case", "doc_id", "stated", "coded", "evidence", "true_status")
INSTRUCTIONS = (
    f"icdbook review sheet (format {FORMAT_VERSION}). Fill in true_status with one of: {' / '.join(ANSWERS)}"
)


def _case_names(corpus: Corpus) -> list[str]:
    """Names that no spreadsheet turns into numbers, and that change if the note does."""
    names = []
    for document in corpus.documents:
        # Accents are left as they were given, so that sheets of format 1 keep their names.
        text = unix_lines(document.as_given).strip() or document.text
        names.append(f"case-{digest(document.doc_id, text)}")
    return names


def _categories(notes: pd.DataFrame) -> list[np.ndarray]:
    """The rows in each of the six cells where what is stated and what is coded differ."""
    doubtful = np.any(
        [cases for cases, _ in outcomes(notes["stated"].to_numpy(), notes["coded"].to_numpy()).values()],
        axis=0,
    )
    return [group.index.to_numpy() for _, group in notes[doubtful].groupby(["stated", "coded"])]


def cases_to_review(notes: pd.DataFrame) -> list[int]:
    """The rows of up to ten random cases of each category."""
    generator = np.random.default_rng(0)
    return [
        row
        for category in _categories(notes)
        for row in generator.permutation(category)[:CASES_IN_A_CATEGORY].tolist()
    ]


def write_sheet(corpus: Corpus, notes: pd.DataFrame, path: Path) -> int:
    """Write the cases to review, readable only by the owner. Returns how many."""
    check_choice(path.suffix.lower(), (".csv", ".xlsx"), "type of review sheet")
    names = _case_names(corpus)
    rows = [[INSTRUCTIONS], list(COLUMNS)]
    for row in cases_to_review(notes):
        note, text = notes.iloc[row], corpus.documents[row].original
        evidence = " … ".join(text[start:end] for start, end in note["evidence"])[:5000]
        cells = [names[row], note["doc_id"], note["stated"], note["coded"], evidence, ""]
        rows.append(list(map(one_line, cells)))
    write_whole(path, _workbook(rows) if path.suffix.lower() == ".xlsx" else _separated(rows))
    return len(rows) - 2


def _separated(rows: list[list[str]]) -> bytes:
    # A spreadsheet would run a cell that starts like a formula, and an apostrophe stops that.
    safe = ([f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell for cell in row] for row in rows)
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(safe)
    return text.getvalue().encode("utf-8-sig")


def _workbook(rows: list[list[str]]) -> bytes:
    from openpyxl import Workbook

    book, content = Workbook(), io.BytesIO()
    sheet = book.worksheets[0]
    for row in rows:
        sheet.append(row)
    for cell in (cell for row in sheet.iter_rows() for cell in row if cell.value):
        cell.data_type = "s"
    for column, width in zip("ABCDEF", (24, 14, 10, 10, 90, 14), strict=True):
        sheet.column_dimensions[column].width = width
    book.save(content)
    return content.getvalue()


def read_sheet(corpus: Corpus, path: Path) -> dict[int, str]:
    """The answers, by the note's place in the corpus. Rows left blank are passed over."""
    places, answers = {name: place for place, name in enumerate(_case_names(corpus))}, {}
    for number, cells in read_table(path, ("case", "true_status")):
        if (place := places.get(str(cells.get("case")).strip().lower())) is None:
            raise UserError(
                f"Row {number} of {path.name} is not a case of this corpus. Was the sheet made from other notes?"
            )
        if not is_blank(cells.get("true_status")):
            answers[place] = str(cells["true_status"]).strip().lower()
            if answers[place] not in ANSWERS:
                raise UserError(
                    f"Row {number} of {path.name}: true_status must be one of {', '.join(ANSWERS)}."
                )
    return answers


def corrected_shares(notes: pd.DataFrame, answers: dict[int, str]) -> dict[str, Share]:
    """The shares by patient, if each category's other notes are like its reviewed ones.

    Unreviewed notes get statuses drawn from their category's answers. For the interval, the answers'
    proportions and then the share itself are drawn too. An `unclear` note counts as saying nothing.
    """
    generator, patients = np.random.default_rng(0), pd.factorize(notes["patient_id"])[0]
    coded = notes["coded"].to_numpy(str)
    reviewed = notes["stated"].to_numpy().astype("U11")
    reviewed[list(answers)] = list(answers.values())
    sampled = []
    for rows in _categories(notes):
        answered = np.isin(rows, list(answers))
        if answered.any():
            tally = np.array([np.sum(reviewed[rows[answered]] == answer) for answer in ANSWERS])
            sampled.append((rows[~answered], tally))

    def draw(uncertain: bool) -> list[list[int]]:
        stated = reviewed.copy()
        for rest, tally in sampled:
            chances = generator.dirichlet(tally + PRIOR) if uncertain else tally / tally.sum()
            stated[rest] = generator.choice(ANSWERS, len(rest), p=chances)
        return [
            [len(np.unique(patients[mask])) for mask in masks] for masks in outcomes(stated, coded).values()
        ]

    means = np.mean([draw(uncertain=False) for _ in range(DRAWS // 4)], axis=0)
    cases, of = np.array([draw(uncertain=True) for _ in range(DRAWS)]).transpose(2, 0, 1)
    limits = np.quantile(generator.beta(cases + 0.5, of - cases + 0.5), [0.025, 0.975], axis=0).T
    return {
        name: Share(round(float(count), 1), round(float(total), 1), float(count / total), *map(float, ends))
        if total
        else Share(0, 0, None, None, None)
        for name, (count, total), ends in zip(outcomes(reviewed, coded), means, limits, strict=True)
    }
