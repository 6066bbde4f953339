"""Every claim that the two papers back with a measurement, and the comparison that tests it.

Each is judged on the paper's own metric, at the one threshold tuned on dev.
"""

from dataclasses import replace

from lib.study.verdicts import Claim

_ALL, _SHARED = "macro_f1_harmonic_all", "macro_f1_harmonic_shared"
# Of the paper's eight baselines, those that we could check. Published effects are from the strongest of these.
_RIVALS = [f"benchmark/{label}" for label in ("CAML", "DR-CAML", "MultiResCNN", "LAAT", "JointLAAT")]
_FULL, _CAML = "benchmark/DiscNet+RE", "benchmark/CAML"
_BIGRU, _ONLY_RE = "reconciled/BiGRU", "reconciled/Only RE, self-taught"
_SELF_TAUGHT, _CONSTANT = "reconciled/DiscNet+RE, self-taught", "reconciled/DiscNet+RE, constant gates"
_TAU = {tau: f"reconciled/DiscNet+RE, tau {tau}" for tau in (100, 1000, 5000)}
_DISCOURSE = "sections/BiGRU+discourse"


def _on_cantemist(claim: Claim) -> Claim:
    return replace(claim, folder="cantemist")


# fmt: off
DISCNET_CLAIMS = [
    *(
        Claim("4.5", f"DiscNet+RE beats the five checked baselines on {name}", _FULL, _RIVALS, measure, effect)
        for name, measure, effect in (
            ("macro-F1", _ALL, 0.033),
            ("micro-F1", "micro_f1", 0.013),
            ("P@8", "precision_at_8", 0.027),
            ("P@15", "precision_at_15", 0.023),
            ("macro-AUC", "macro_auc", 0.035),
            ("micro-AUC", "micro_auc", 0.005),
        )
    ),
    *map(_on_cantemist, [
        Claim("4.5", "DiscNet+RE beats CAML on macro-F1", _FULL, [_CAML], _ALL, 0.049),
        Claim("4.6", "Section types raise macro-F1", _DISCOURSE, ["sections/BiGRU"], _ALL, 0.018),
        Claim("4.6", "Section types raise micro-F1", _DISCOURSE, ["sections/BiGRU"], "micro_f1", 0.021),
        Claim("4.6", "Section types raise macro-F1 on frequent codes",
              _DISCOURSE, ["sections/BiGRU"], "macro_f1_harmonic_head", 0.039),
        Claim("4.3", "Section vectors overfit, so dropout on them raises micro-F1",
              _DISCOURSE, [f"{_DISCOURSE}, no section dropout"], "micro_f1"),
        Claim("4.6", "The sentence level raises macro-F1", "sections/Only DiscNet", [_DISCOURSE], _ALL, 0.004),
    ]),
    Claim("4.6", "RE raises a BiGRU's macro-F1", _ONLY_RE, [_BIGRU], _ALL, 0.029),
    Claim("4.6", "RE raises a BiGRU's macro-AUC", _ONLY_RE, [_BIGRU], "macro_auc", 0.038),
    Claim("4.6", "RE raises macro-F1 on rare codes", _ONLY_RE, [_BIGRU], "macro_f1_harmonic_tail", 0.034),
    Claim("4.6", "RE helps rare codes more than frequent ones", _ONLY_RE, [_BIGRU], "tail_less_head", 0.003),
    Claim("Table 3", "RE raises DiscNet's macro-F1", _SELF_TAUGHT, ["reconciled/Only DiscNet"], _ALL, 0.015),
    Claim("4.6", "Learned gates beat constant ones on macro-F1", _SELF_TAUGHT, [_CONSTANT], _ALL, 0.005),
    Claim("4.6", "The reward for open gates raises macro-F1", _TAU[1000], [_SELF_TAUGHT], _ALL, 0.003),
    Claim("4.6", "τ = 1000 beats 100 and 5000 on macro-F1", _TAU[1000], [_TAU[100], _TAU[5000]], _ALL, 0.005),
    Claim("3.2.2", "Self-taught gates open further for rarer codes", _SELF_TAUGHT, [0.0], "gate_rarity"),
    Claim("3.2.2", "A smaller τ opens frequent codes' gates further", _TAU[100], [_TAU[5000]], "head_gate_norm"),
    Claim("4.7", "Learned gates find a code's words more often than constant ones",
          _SELF_TAUGHT, [_CONSTANT], "top_token"),
    Claim("4.4", "CAML beats DR-CAML on micro-F1", _CAML, ["benchmark/DR-CAML"], "micro_f1", 0.010),
    Claim("4.5", "Table 2's scores were the best on MIMIC-III"),
    Claim("4.4", "MIMIC-III's notes score higher cut at 4,000 tokens than at 2,500"),
    Claim("3.1.1", "A hundred headings make up 93% of MIMIC-III's"),
    Claim("1", "About half of MIMIC-III's codes occur fewer than five times"),
    Claim("4.7", "The two notes of Table 4 are coded as shown"),
]

_OURS, _UNWEIGHTED = "falis-4/Ontological Attention", "falis-4/No class weights"
_ONE_HEAD, _TWO_HEADS = "falis-4/No ontology, one head", "falis-4/No ontology, two heads"
_LEVELS = {levels: f"falis-levels/Levels: {levels}" for levels in (1, 2, 3, 4)}

FALIS_CLAIMS = [
    Claim("4.1", "Ontological Attention beats CAML on macro-F1", _OURS, [_CAML], _SHARED, 0.039),
    Claim("4.1", "It beats CAML on P@8", _OURS, [_CAML], "precision_at_8", 0.030),
    Claim("4.1", "Without class weights it beats CAML on micro-F1", _UNWEIGHTED, [_CAML], "micro_f1", 0.037),
    Claim("4.1", "Without class weights it beats CAML on P@8", _UNWEIGHTED, [_CAML], "precision_at_8", 0.042),
    _on_cantemist(Claim("4.1", "Ontological Attention beats CAML on macro-F1",
                        "benchmark/Ontological Attention", [_CAML], _SHARED, 0.039)),
    Claim("4.1", "Training for micro-F1 gives a higher P@8 than training for macro-F1",
          "falis-3/Ontological Attention", ["falis-2/Ontological Attention"], "precision_at_8", 0.046),
    *(
        Claim("Table 4", f"{statement} on macro-F1", _OURS, [f"falis-4/{label}"], _SHARED, effect)
        for statement, label, effect in (
            ("Adding ancestors' heads beats one head a code", "No ontology, one head", 0.011),
            ("The ontology beats two heads a code", "No ontology, two heads", 0.003),
            ("The real ontology beats a random one", "Random ontology", 0.014),
            ("Supervising the ancestors helps", "No deep supervision", 0.002),
            ("Class weights help", "No class weights", 0.013),
        )
    ),
    Claim("Table 4", "More filters help on macro-F1",
          "filters/Ontological Attention", ["filters/70 filters in 256"], _SHARED, 0.009),
    Claim("Figure 3", "Parents' heads raise macro-F1", _LEVELS[2], [_LEVELS[1]], _SHARED),
    Claim("Figure 3", "Grandparents raise it further", _LEVELS[3], [_LEVELS[2]], _SHARED),
    Claim("Figure 3", "A fourth level adds nothing", _LEVELS[4], [_LEVELS[3]], _SHARED, no_gain=True),
    Claim("4.1", "Label regularisation adds nothing to its macro-F1",
          "falis-4/With label regularisation", [_OURS], _SHARED, no_gain=True),
    Claim("4.1", "Label regularisation adds nothing to CAML's macro-F1",
          "benchmark/DR-CAML", [_CAML], _SHARED, no_gain=True),
    Claim("4.1", "Label regularisation raises MVC's macro-F1",
          "benchmark/MVC-RLDA-style", ["benchmark/MVC-LDA-style"], _SHARED),
    Claim("3.4", "Two heads a code make more heads than the ontology does", _TWO_HEADS, [_OURS], "heads", 7583),
    Claim("3.4", "Two heads a code take more parameters than the ontology does", _TWO_HEADS, [_OURS], "parameters"),
    Claim("4.2", "With one head a code, siblings' attention vectors cluster", _ONE_HEAD, [0.0], "purity_above_chance"),
    Claim("4.2", "They cluster more than they do with the ontology", _ONE_HEAD, [_OURS], "purity"),
    Claim("4.3", "Attention falls on the words that justify a code", _OURS, [0.0], "top_token_above_chance"),
    Claim("4.3", "A code and its parent mostly attend to different words", _OURS, [0.5], "levels_differ"),
    Claim("5", "A code's F1 rises with its training notes", _OURS, [0.0], "f1_by_count"),
    Claim("5", "But only in part: training notes explain under half of it", _OURS, [0.5], "f1_unexplained"),
    Claim("4.1", "A macro-F1 of 0.245 was the best on MIMIC-III"),
    Claim("4.3", "MIMIC-III's codes 198.3, 198.5 and 401.0 have the keywords listed"),
    Claim("5.1", "MIMIC-III's smoking codes are wrong for 10% of patients and missing for 30%"),
    Claim("5.2", "380 of MIMIC-III's codes are newer than 2008, and mapping them back raises the scores"),
]
# fmt: on

CLAIMS = {
    f"{letter}{number}": claim
    for letter, claims in (("D", DISCNET_CLAIMS), ("F", FALIS_CLAIMS))
    for number, claim in enumerate(claims, start=1)
}
