"""The five published MIMIC settings, from the user's own PhysioNet download."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pyarrow import feather

from data_prep.codes import SYSTEMS
from data_prep.corpus import SPLITS, Corpus, Document
from data_prep.downloads import Download
from data_prep.errors import UserError
from data_prep.readers.mimic_tables import MIMIC3, MIMIC4, Release, read_admissions
from data_prep.splits import split_by_patient

MULLENBACH = "jamesmullenbach/caml-mimic/44a47455070d3d5c6ee69fb5305e32caec104960/mimicdata/mimic3"
EDIN = "JoakimEdin/medical-coding-reproducibility/c0e1d4261f73ea36deae0392c7fe3bf1486ab981/files/data"

# Counting does not give this set back, so it is fixed.
TOP_50 = frozenset(
    """401.9 38.93 428.0 427.31 414.01 96.04 96.6 584.9 250.00 96.71 272.4 518.81 99.04 39.61 599.0 530.81 96.72
    272.0 285.9 88.56 244.9 486 38.91 285.1 36.15 276.2 496 99.15 995.92 V58.61 507.0 038.9 88.72 585.9 403.90
    311 305.1 37.22 412 33.24 39.95 287.5 410.71 276.1 V45.81 424.0 45.13 V15.82 511.9 37.23""".split()  # noqa: SIM905
)


def _split_list(folder: str, file: str, sha256: str) -> Download:
    return Download(f"splits/{file}", f"https://raw.githubusercontent.com/{folder}/{file}", sha256)


class Setting(NamedTuple):
    """A published setting.

    Attributes:
        lists: Mullenbach's three lists of admissions, or Edin's one table.
        documents: The published sizes of train, dev and test.
        codes: The published number of codes, where we have it from a source.
        fewest_uses: Codes on fewer documents than this, over all splits, are dropped.
    """

    release: Release
    system: str
    lists: tuple[Download, ...]
    documents: tuple[int, int, int]
    codes: int | None = None
    fewest_uses: int = 1
    only_codes: frozenset[str] | None = None


SETTINGS = {
    "mimic3": Setting(
        MIMIC3,
        "icd9",
        (
            _split_list(
                MULLENBACH,
                "train_full_hadm_ids.csv",
                "abc4601d2cb798c7f26d35a4aa38b84b0050af03e102e455ab70651d654cb964",
            ),
            _split_list(
                MULLENBACH,
                "dev_full_hadm_ids.csv",
                "5bc77377a675b17631844f6253ecec5c0b2b39c294aebe34aebbd2c733d8efb4",
            ),
            _split_list(
                MULLENBACH,
                "test_full_hadm_ids.csv",
                "2861293b9057a3aa20b21b397590e4f148aceebdaa705622acf748ccb1b7216c",
            ),
        ),
        (47_719, 1_631, 3_372),
        codes=8_929,
    ),
    "mimic3-50": Setting(
        MIMIC3,
        "icd9",
        (
            _split_list(
                MULLENBACH,
                "train_50_hadm_ids.csv",
                "aee261aa45a2d89368e4da275c6c0a601b8bfc2c22e3af915d89adbc068716d2",
            ),
            _split_list(
                MULLENBACH,
                "dev_50_hadm_ids.csv",
                "bcd69c3be3f4d8a7d29252ac8b5b99f197875b639ab12cf3ab324ee11612ea9e",
            ),
            _split_list(
                MULLENBACH,
                "test_50_hadm_ids.csv",
                "cc3d3c22cbf0c68b62508712d4fc27baf5a5cb9705c1c8f8b6fc1618332c49b2",
            ),
        ),
        (8_066, 1_573, 1_729),
        codes=50,
        only_codes=TOP_50,
    ),
    "mimic3-clean": Setting(
        MIMIC3,
        "icd9",
        (
            _split_list(
                f"{EDIN}/mimiciii_clean",
                "mimiciii_clean_splits.feather",
                "deedf0fe76f80470ca85e71ff10fc2f9de70d28644d4143f5ccf6db635333b9e",
            ),
        ),
        (38_401, 5_577, 8_734),
        fewest_uses=10,
    ),
    "mimic4-icd9": Setting(
        MIMIC4,
        "icd9",
        (
            _split_list(
                f"{EDIN}/mimiciv_icd9",
                "mimiciv_icd9_split.feather",
                "b60d01628b76aa8874cb52bb06aa07f9d18ed03a441cbf0884e9b748300ab4bf",
            ),
        ),
        (154_542, 21_980, 32_804),
        fewest_uses=10,
    ),
    "mimic4-icd10": Setting(
        MIMIC4,
        "icd10",
        (
            _split_list(
                f"{EDIN}/mimiciv_icd10",
                "mimiciv_icd10_split.feather",
                "f913edf80c41f52c0865c2c802ab65d0d7b24fdfc03307564d2808bb9a672b61",
            ),
        ),
        (89_099, 13_378, 19_802),
        fewest_uses=10,
    ),
}


def published_split(setting: Setting) -> dict[str, str]:
    """Each listed admission's split."""
    files = [code_list.fetch() for code_list in setting.lists]
    if len(files) == len(SPLITS):
        return {
            key: name for name, file in zip(SPLITS, files, strict=True) for key in file.read_text().split()
        }
    rows = feather.read_table(files[0]).to_pylist()
    return {str(row["_id"]): row["split"].replace("val", "dev") for row in rows}


def read_mimic(name: str, folder: Path, by_patient: bool) -> Corpus:
    setting = SETTINGS[name]
    splits = {} if by_patient else published_split(setting)
    admissions, orphans = read_admissions(folder, setting.release, setting.system)
    uses = Counter(code for admission in admissions for code in admission.codes)
    labels = setting.only_codes or {code for code, count in uses.items() if count >= setting.fewest_uses}
    documents = tuple(
        replace(admission, codes=codes, split=splits.get(admission.doc_id, ""))
        for admission in admissions
        if (codes := tuple(code for code in admission.codes if code in labels))
        and (by_patient or admission.doc_id in splits)
    )
    if not documents:
        raise UserError(
            f"No admission under {folder} is in {name}'s published lists and has one of its codes."
        )
    documents = split_by_patient(documents) if by_patient else documents
    notices = [_comparison(documents, setting, by_patient)]
    if left_out := len(admissions) - len(documents):
        notices.append(f"Admissions left out as unlisted or without a code of this setting: {left_out:,}.")
    if orphans:
        notices.append(f"Summaries left out for having no admission id: {orphans:,}.")
    credit = "MIMIC (Johnson et al.), from the user's own PhysioNet download"
    return Corpus(name, "mimic", "en", SYSTEMS[setting.system], documents, credit, notices=tuple(notices))


def _comparison(documents: tuple[Document, ...], setting: Setting, by_patient: bool) -> str:
    def describe(sizes: tuple[int, ...], codes: int | None) -> str:
        return (
            " / ".join(f"{size:,}" for size in sizes) + " documents" + (f", {codes:,} codes" if codes else "")
        )

    sizes = tuple(sum(document.split == name for document in documents) for name in SPLITS)
    codes = len({code for document in documents for code in document.codes})
    same = not by_patient and sizes == setting.documents and setting.codes in (None, codes)
    verdict = (
        "They match."
        if same
        else "They DIFFER, so scores on this corpus can't be compared with published ones."
    )
    return (
        f"Loaded {describe(sizes, codes)}. Published: {describe(setting.documents, setting.codes)}. {verdict}"
    )
