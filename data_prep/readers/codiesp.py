"""CodiEsp: 1,000 Spanish case reports, coded in ICD-10 with evidence spans."""

from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from data_prep.codes import CodeSystem, Icd10, Kind
from data_prep.codes.icd10 import DIAGNOSIS, PROCEDURE
from data_prep.codes.retitled import with_titles
from data_prep.codes.system import ListedCode, dotted
from data_prep.corpus import SPLITS, Corpus, Document, Evidence, content_hash
from data_prep.downloads import Download
from data_prep.readers.archive import read_members, tab_rows, verify
from data_prep.splits import without_copies

CASES = Download("codiesp/codiesp.zip", "https://zenodo.org/records/3837305/files/codiesp.zip")
TITLES = Download("codiesp/codiesp_codes.zip", "https://zenodo.org/records/3706838/files/codiesp_codes.zip")
CREDIT = (
    "CodiEsp (Miranda-Escalada, Gonzalez-Agirre, Armengol-Estapé and Krallinger, 2020), "
    "by the Barcelona Supercomputing Center's Text Mining Unit, CC BY 4.0"
)
# Hashes of the leaf titles that the stored study was made with.
STUDY_TITLES = {"D": "33837e57f452e4c9", "P": "b8561ce2053c5fe9"}
OTHER_TITLES = (
    "CodiEsp's list of titles is not the one that the stored study used (content {}, not {}). "
    "Models that read titles, `evidence` above all, may score differently from ours."
)


class Track(NamedTuple):
    letter: str
    kind: Kind
    language: str
    content: str


TRACKS = {
    "codiesp-d": Track("D", "diagnosis", "es", "85f4f1148ab1b8bc"),
    "codiesp-p": Track("P", "procedure", "es", "644f8cb29d2deace"),
    "codiesp-d-en": Track("D", "diagnosis", "en", "39ac8dab666e5605"),
}


def read_codiesp(name: str) -> Corpus:
    track, archive = TRACKS[name], CASES.fetch()
    spanish = track.language == "es"
    titles = leaf_titles(TITLES.fetch(), track.letter) if spanish else {}
    codes_of = {bare: dotted(bare, 3) if track.kind == "diagnosis" else bare for bare in titles}
    system = with_titles(Icd10(), [ListedCode(codes_of[bare], title) for bare, title in titles.items()])
    texts = rf"text_files{'' if spanish else '_en'}/([^/.][^/]*)\.txt"
    tables = read_members(archive, r"((?:train|dev|test)[DPX])\.tsv")
    documents = []
    for split in SPLITS:
        codes = defaultdict(set)
        for doc_id, code in tab_rows(tables[split + track.letter]):
            codes[doc_id].add(system.normalise(code, track.kind))
        # The offsets count Spanish characters, so the translation has no evidence.
        evidence = _evidence(tables[split + "X"] if spanish else "", track, system)
        documents += [
            Document(doc_id, doc_id, split, text, tuple(sorted(codes[doc_id])), tuple(evidence[doc_id]))
            for doc_id, text in read_members(archive, f"{split}/{texts}").items()
        ]
    verify(archive, documents, track.content)
    background = without_copies(read_members(archive, f"background/{texts}").values(), documents)
    notices = _title_notices(titles, track.letter) if spanish else ()
    return Corpus(name, "open", track.language, system, tuple(documents), CREDIT, background, notices=notices)


def _title_notices(titles: dict[str, str], letter: str) -> tuple[str, ...]:
    """Other texts are refused, but other titles only reported: the organisers published several lists."""
    found, expected = content_hash(sorted(titles.items())), STUDY_TITLES[letter]
    return () if found == expected else (OTHER_TITLES.format(found, expected),)


def _evidence(table: str, track: Track, system: CodeSystem) -> defaultdict[str, list[Evidence]]:
    evidence = defaultdict(list)
    for doc_id, kind, code, _, offsets in tab_rows(table):
        if kind[0] == track.letter:
            spans = tuple((int(start), int(end)) for start, end in map(str.split, offsets.split(";")))
            evidence[doc_id].append(Evidence(system.normalise(code, track.kind), spans))
    return evidence


def leaf_titles(archive: Path, letter: str) -> dict[str, str]:
    """Spanish titles of leaf codes. Some releases of the list also have rows for parents and for chapters."""
    table = read_members(archive, rf"codiesp-({letter})_codes\.tsv")[letter].removeprefix("\ufeff")
    shape = DIAGNOSIS if letter == "D" else PROCEDURE
    titles = {}
    for written, title, *_ in (row for row in tab_rows(table) if len(row) > 1):
        code = written.strip().replace(".", "").upper()
        if title and shape.fullmatch(code):
            titles[code] = title
    return {
        code: titles[code] for code, after in pairwise([*sorted(titles), ""]) if not after.startswith(code)
    }
