"""MEDLINE: 14,832 journal abstracts with their MeSH headings. It is large, but neither clinical text nor ICD."""

import gzip
import hashlib
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from data_prep.codes.mesh import MESH
from data_prep.corpus import Corpus, Document
from data_prep.downloads import Download
from data_prep.errors import UserError
from data_prep.storage import cached, digest, read_json, write_json

CITATIONS = Download(
    "medline/pubmed20n0014.xml.gz",
    "https://raw.githubusercontent.com/titipata/pubmed_parser/"
    "155901889597a0b6cd1771c1953ff3968512df50/data/pubmed20n0014.xml.gz",
    "adb1bf5d1dac5e786eb2043586895e4aca80e3eaa293474c5afc936ce43d88e9",
)
CREDIT = (
    "MEDLINE and MeSH, courtesy of the U.S. National Library of Medicine. "
    "The data are from 2020, and do not reflect what the library holds today"
)
NOTICE = "These are journal abstracts with subject headings, not clinical notes with ICD codes."
VERSION = 1  # Raise it when `citations` changes, so that the file is parsed again.
SEXES = {"D008297", "D005260"}  # Male and Female have no place in MeSH's tree.
# Of every thousand abstracts, about 200 are for test and 70 for dev.
TEST_BELOW, DEV_BELOW = 200, 270


def citations(file: Path) -> Iterator[tuple[str, str, list[str]]]:
    """The PubMed id, the text and the headings of each citation that has both an abstract and headings."""
    with gzip.open(file) as xml:
        for _, citation in ElementTree.iterparse(xml):
            if citation.tag == "MedlineCitation":
                abstract = citation.findall("Article/Abstract/AbstractText")
                headings = {name.attrib["UI"] for name in citation.iterfind(".//MeshHeading/DescriptorName")}
                if abstract and headings:
                    parts = [*citation.findall("Article/ArticleTitle"), *abstract]
                    text = "\n".join("".join(part.itertext()) for part in parts)
                    yield citation.findtext("PMID", ""), text, sorted(headings - SEXES)
            if citation.tag == "PubmedArticle":
                citation.clear()  # The whole file would take over a gigabyte.


def _lot(pubmed_id: str) -> int:
    """A number that is as good as drawn at random, and the same on every machine."""
    return int(hashlib.sha256(pubmed_id.encode()).hexdigest(), 16)


def _split_of(pubmed_id: str) -> str:
    in_thousand = _lot(pubmed_id) % 1000
    return "test" if in_thousand < TEST_BELOW else "dev" if in_thousand < DEV_BELOW else "train"


def _with_fewer_for_training(documents: list[Document], option: str) -> list[Document]:
    """A smaller training set is part of every larger one, and dev and test stay as they are."""
    training = sorted((document.doc_id for document in documents if document.split == "train"), key=_lot)
    name, _, size = option.partition("=")
    if name != "train" or not size.isdecimal() or not 1 <= int(size) <= len(training):
        raise UserError(f"The one option of medline is train=N, with N from 1 to {len(training)}.")
    dropped = set(training[int(size) :])
    return [document for document in documents if document.doc_id not in dropped]


def read_medline(name: str) -> Corpus:
    """`medline`, or `medline:train=N` for N training abstracts."""

    def parse(folder: Path) -> None:
        write_json(folder / "citations.json", list(citations(CITATIONS.fetch())))

    first_with: dict[str, str] = {}
    documents = []
    for pubmed_id, text, codes in read_json(
        cached("medline", digest(VERSION, CITATIONS.sha256), parse) / "citations.json"
    ):
        # An abstract that was published twice counts as one patient's, so that both copies are on one side.
        first = first_with.setdefault(text.partition("\n")[2], pubmed_id)
        documents.append(Document(pubmed_id, first, _split_of(first), text, tuple(codes)))
    if ":" in name:
        documents = _with_fewer_for_training(documents, name.partition(":")[2])
    return Corpus(name, "open", "en", MESH, tuple(documents), CREDIT, notices=(NOTICE,), under_copyright=True)
