"""Cantemist: 1,301 Spanish oncology cases with section headings, coded in ICD-O."""

from collections import defaultdict

from data_prep.codes import IcdO
from data_prep.codes.system import ListedCode
from data_prep.corpus import Corpus, Document, Evidence
from data_prep.downloads import Download
from data_prep.readers.archive import read_members, tab_rows, verify
from data_prep.readers.brat import read_annotations
from data_prep.readers.faults import Faults
from data_prep.splits import without_copies

CASES = Download("cantemist/cantemist.zip", "https://zenodo.org/records/3978041/files/cantemist.zip")
TITLES = Download(
    "cantemist/valid-codes.tsv",
    "https://raw.githubusercontent.com/TeMU-BSC/cantemist-evaluation-library/"
    "98f7e13f70f1293cf7d7549d7dc54d3c5387d3e9/valid-codes.tsv",
    "2170ae42469f87fc2ce6f9863a66c600e2764938845fc9e8d36660225338827e",
)
CREDIT = (
    "Cantemist (Miranda-Escalada, Farré and Krallinger, 2020), "
    "by the Barcelona Supercomputing Center's Text Mining Unit, CC BY 4.0"
)
CONTENT = "749ca1bd536bd880"
FOLDERS = {"train": "train-set", "dev": "dev-set[12]", "test": "test-set"}
NAME = r"([^/.][^/]*)"


def read_cantemist() -> Corpus:
    """The organisers' two development sets together are the dev split."""
    archive = CASES.fetch()
    rows = tab_rows(TITLES.fetch().read_text(encoding="utf-8"))
    titles = {row[0].upper(): row[1] for row in reversed(rows) if len(row) > 1}
    system = IcdO([ListedCode(code, title) for code, title in titles.items()])
    documents = []
    for split, folder in FOLDERS.items():
        codes = defaultdict(set)
        for table in read_members(archive, rf"{folder}/cantemist-coding/{NAME}\.tsv").values():
            for doc_id, code in tab_rows(table)[1:]:
                codes[doc_id].add(system.normalise(code))
        marks = read_members(archive, rf"{folder}/cantemist-norm/{NAME}\.ann")
        documents += [
            Document(name, name, split, text, tuple(sorted(codes[name])), _evidence(marks.get(name, "")))
            for name, text in read_members(archive, rf"{folder}/cantemist-norm/{NAME}\.txt").items()
        ]
    verify(archive, documents, CONTENT)
    background = without_copies(read_members(archive, rf"background-set/{NAME}\.txt").values(), documents)
    valid = frozenset(row[0].upper() for row in rows)  # The scorer also accepts the codes that have no title.
    return Corpus("cantemist", "open", "es", system, tuple(documents), CREDIT, background, valid)


def _evidence(marks: str) -> tuple[Evidence, ...]:
    coded = read_annotations(marks, "", Faults()).coded
    return tuple(Evidence(str(line.mark.code).upper(), line.mark.spans) for line in coded)
