"""The study's twelve questions. Each has one comparison, one corpus and one metric, fixed before any test score."""

from dataclasses import replace

from lib.study.verdicts import Claim

# Each paper's own macro-F1, at the one threshold that is tuned on dev.
DISCNET_F1, FALIS_F1 = "macro_f1_harmonic_all", "macro_f1_harmonic_shared"
_RE, _SECTIONS, _TREE = "titles/BiGRU + RE", "sections/BiGRU+discourse", "falis-4/Ontological Attention"
# Of DiscNet's eight baselines, those that we could check against their papers.
_CHECKED = [f"benchmark/{label}" for label in ("CAML", "DR-CAML", "MultiResCNN", "LAAT", "JointLAAT")]


def _of_discnet(question: str, first: str, other: str, effect: float, folder: str = "medline") -> Claim:
    return Claim("DiscNet, Table 3", question, first, [other], DISCNET_F1, effect, folder)


def _of_falis(question: str, other: str, effect: float) -> Claim:
    return Claim("Falis, Table 4", question, _TREE, [f"falis-4/{other}"], FALIS_F1, effect, "medline")


QUESTIONS = {
    "titles": _of_discnet("Does reading the codes' titles help?", _RE, "titles/BiGRU", 0.029),
    "gate": _of_discnet("Does a learned gate on the titles help?", _RE, f"{_RE}, gates held open", 0.005),
    "reward": _of_discnet(
        "Does rewarding rare codes' open gates help?", f"{_RE}, reward at tau 1000", _RE, 0.003
    ),
    "sections": _of_discnet(
        "Does knowing a word's section help?", _SECTIONS, "sections/BiGRU", 0.018, "cantemist-folds"
    ),
    "sentences": _of_discnet(
        "Does also reading by sentence help?", "sections/Only DiscNet", _SECTIONS, 0.004, "cantemist-folds"
    ),
    "ancestors": _of_falis("Do ancestors' heads beat one head for a code?", "No ontology, one head", 0.011),
    "two-heads": _of_falis("Do ancestors' heads beat two heads for a code?", "No ontology, two heads", 0.003),
    "real-tree": _of_falis("Does the real tree beat a random one?", "Random ontology", 0.014),
    "supervision": _of_falis("Does also predicting the ancestors help?", "No deep supervision", 0.002),
    "class-weights": _of_falis("Does giving rare codes more weight help?", "No class weights", 0.013),
    "discnet": Claim(
        "DiscNet, Table 2",
        "Does the whole of DiscNet beat its baselines?",
        "benchmark/DiscNet+RE",
        _CHECKED,
        DISCNET_F1,
        0.033,
        "medline",
    ),
    # Falis's other baseline, MVC, is one that we could not check.
    "ontological-attention": Claim(
        "Falis, Table 2",
        "Does Ontological Attention beat its baseline?",
        "benchmark/Ontological Attention",
        ["benchmark/CAML"],
        FALIS_F1,
        0.039,
        "medline",
    ),
}
# Bonferroni's correction: the chance that even one of the twelve intervals misses is then at most 5%.
LEVEL = 1 - 0.05 / len(QUESTIONS)

# The same comparisons on clinical cases, which decide no verdict. These four are on a corpus's published split.
_FIRST_LOOKS = {
    "sections": "cantemist",
    "sentences": "cantemist",
    "discnet": "codiesp-d",
    "ontological-attention": "codiesp-d",
}
ON_CASES = {
    key: replace(claim, folder=_FIRST_LOOKS.get(key, "codiesp-d-folds")) for key, claim in QUESTIONS.items()
}
