"""A folder in the format of the annotation tool brat: each note is a `.txt` file, with its marks in an `.ann` file."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from data_prep.corpus import Corpus, Document, Evidence
from data_prep.errors import UserError
from data_prep.readers import code_cells
from data_prep.readers.faults import Faults, counted
from data_prep.readers.options import FileOptions
from data_prep.readers.other_codes import has_digits
from data_prep.readers.own_corpus import MOST_CHARACTERS, SPLIT_NAMES, own_corpus, own_document
from data_prep.readers.spans import MOST_SPANS_ON_A_NOTE, Mark, Placer, mismatch_notices
from data_prep.readers.text_files import read_text
from data_prep.readers.titles import read_title_rows
from data_prep.text.tidy import unix_lines

# T1 <tab> Disease 10 14;20 28 <tab> the words
MENTION = re.compile(r"(?P<id>T\S+)\s+\S+ +(?P<places>\d+ \d+(;\d+ \d+)*)(\s(?P<text>.*))?")
# N1 <tab> Reference T1 ICD10:J18.9 <tab> a title
NORMALISATION = re.compile(r"N\S+\s+\S+ +(?P<target>\S+) +((?P<database>[^:\s]+):)?(?P<code>[^\t]+)(\t.*)?")
# #1 <tab> AnnotatorNotes T1 <tab> J18.9
NOTE = re.compile(r"#\S*\s+\S+ +(?P<target>\S+)(\s(?P<code>.*))?")
UNUSED = re.compile(r"[REAM*]\S*\t.*|\s*")  # Relations, events, attributes and empty lines.


class Coded(NamedTuple):
    """A line that gives a code. `database` is None for a note. A mark of an event has no spans."""

    line: int
    mark: Mark
    database: str | None


class Annotations(NamedTuple):
    coded: list[Coded]
    uncoded_mentions: int = 0


def read_annotations(text: str, name: str, faults: Faults) -> Annotations:
    """Where a mention has both, its normalisation gives the code, and its note is only a comment."""
    mentions, normalisations, notes = {}, [], []
    for number, line in enumerate(unix_lines(text).split("\n"), start=1):
        if mention := MENTION.fullmatch(line):
            spans = tuple(
                (int(start), int(end)) for start, end in map(str.split, mention["places"].split(";"))
            )
            mentions[mention["id"]] = Mark("", spans, mention["text"] or None)
        elif found := NORMALISATION.fullmatch(line):
            normalisations.append((number, found["target"], found["code"], found["database"] or ""))
        elif found := NOTE.fullmatch(line):
            notes.append((number, found["target"], found["code"] or "", None))
        elif not UNUSED.fullmatch(line):
            faults.append(f"{name}, line {number}, is not in brat's format.")
    normalised = {target for _, target, _, _ in normalisations}
    lines = [*normalisations, *(note for note in notes if note[1] not in normalised and note[2].strip())]
    coded = []
    for number, target, code, database in lines:
        if target.startswith("T") and target not in mentions:
            faults.append(f"{name}, line {number}, gives a code to a mention that the file does not have.")
        coded.append(Coded(number, mentions.get(target, Mark("", ()))._replace(code=code.strip()), database))
    if len(coded) > MOST_SPANS_ON_A_NOTE:
        faults.append(f"{name} is over the limit of {MOST_SPANS_ON_A_NOTE:,} spans on a note.")
    return Annotations(coded, len(mentions.keys() - {target for _, target, _, _ in lines}))


def _files(folder: Path, ending: str) -> dict[Path, Path]:
    """By their path in the folder, without the ending. Hidden files, and a zip's `__MACOSX`, are passed over."""
    found = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.suffix.lower() == ending)
    return {
        path.with_suffix(""): path
        for path in found
        if not any(part.startswith((".", "__")) for part in path.parts)
    }


def _splits(names: Sequence[Path], faults: Faults) -> list[str]:
    """Each note's split, by the folder that it is in. All are empty if there are no such folders."""
    splits = []
    for name in names:
        words = re.findall(r"[a-z]+", " ".join(name.parts[:-1]).lower())
        splits.append(next((SPLIT_NAMES[word] for word in words if word in SPLIT_NAMES), ""))
    if any(splits):
        outside = {name.parent for name, split in zip(names, splits, strict=True) if not split}
        faults += [
            f"The folder '{parent}' has notes that are not in train, dev or test."
            for parent in sorted(outside)
        ]
    return splits


def _with_wanted_codes(files: Sequence[Annotations], asked: str | None) -> tuple[list[list[Coded]], int]:
    """The lines that give the codes that the user means, and how many others there are."""
    databases = sorted({line.database for file in files for line in file.coded if line.database is not None})
    wanted = [name.strip().lower() for name in asked.split(",")] if asked else list(map(str.lower, databases))
    is_clear = asked or len(databases) < 2 or all(name.startswith("icd") for name in wanted)
    if not is_clear or not set(wanted) <= set(map(str.lower, databases)):
        raise UserError(
            f"The normalisations are to: {', '.join(databases) or 'nothing'}. "
            "Say which of them hold the codes with --codes-column."
        )

    def is_wanted(line: Coded) -> bool:
        if line.database is not None:
            return line.database.lower() in wanted
        # Beside normalisations, a note of plain words is a comment.
        return not asked and (not databases or has_digits(str(line.mark.code).split()))

    kept = [list(filter(is_wanted, file.coded)) for file in files]
    return kept, sum(len(file.coded) for file in files) - sum(map(len, kept))


def read_brat(folder: Path, options: FileOptions) -> Corpus:
    texts, marks, faults = _files(folder, ".txt"), _files(folder, ".ann"), Faults()
    if not texts or (options.needs_codes and not marks):
        raise UserError(
            f"{folder} is not a corpus in brat's format, which has a .txt and an .ann file for each note."
        )
    titles = read_title_rows(options, faults)
    faults += [f"{marks[name]} has no .txt file beside it." for name in marks if name not in texts]
    # brat makes an .ann file for every note, so a text without one is something else, such as a README.
    names = [name for name in texts if name in marks or not marks]
    stems_differ = len({name.name for name in names}) == len(names)
    documents, files = [], []
    for name, split in zip(names, _splits(names, faults), strict=True):
        with faults.noted():
            text = read_text(folder / texts[name])
            if not text.strip() or len(text) > MOST_CHARACTERS:
                raise UserError(
                    f"{texts[name]} is empty, or over the limit of {MOST_CHARACTERS:,} characters."
                )
            lines = read_text(folder / marks[name]) if marks else ""
            files.append((str(marks.get(name)), read_annotations(lines, str(marks.get(name)), faults)))
            documents.append(own_document(name.name if stems_differ else name.as_posix(), "", split, text))

    wanted, passed_over = _with_wanted_codes([file for _, file in files], options.codes_column)
    lines_of = [(place, line) for place, own in enumerate(wanted) for line in own]
    where = [f"{files[place][0]}, line {line.line}" for place, line in lines_of]
    if options.needs_codes and not lines_of and not faults:
        raise UserError(
            "No mention has a code. Give each one in a normalisation (an N line) or a note (a # line)."
        )
    code_faults = Faults()
    cells = {row: [line.mark.code] for row, (_, line) in enumerate(lines_of)}
    read = code_cells.read_code_cells(
        cells, titles, options, False, code_faults, named=lambda rows: f"{len(rows):,} of the marks"
    )
    faults += [re.sub(r"^Row (\d+)(?=:)", lambda row: where[int(row[1])], fault) for fault in code_faults]

    codes: list[set[str]] = [set() for _ in documents]
    evidence: list[list[Evidence]] = [[] for _ in documents]
    mismatched, placer = [], Placer("")
    for row, (place, line) in enumerate(lines_of):
        codes[place].update(read.codes[row])
        if placer.given is not documents[place].original:
            placer = Placer(documents[place].original)
        if line.mark.spans and (spans := placer(line.mark)):
            evidence[place] += [Evidence(code, spans) for code in read.codes[row]]
        elif line.mark.spans:
            mismatched.append(where[row])
    with faults.noted():
        notices, details = mismatch_notices(mismatched, len(lines_of))
    faults.refuse()

    counts = {
        "Text files with no .ann file, not read": len(texts) - len(names),
        "Mentions with no code, not used": sum(file.uncoded_mentions for _, file in files),
        "Comments, and normalisations to other lists, not used": passed_over,
    }
    coded: list[Document] = [
        replace(document, codes=tuple(sorted(own_codes)), evidence=tuple(own_evidence))
        for document, own_codes, own_evidence in zip(documents, codes, evidence, strict=True)
    ]
    notices += [
        *counted(counts),
        *read.notices,
        "brat names no patients, so each note counts as its own patient.",
    ]
    return own_corpus(coded, read.system, options, notices, details)
