"""What `predict` does not assign, though it scores above the threshold. All notes are invented."""

from dataclasses import replace

import numpy as np
import pytest

from data_prep.codes import Icd9, Icd10
from data_prep.codes.exclusions import excludes
from data_prep.corpus import Corpus, Document
from lib.book.predictions import as_text
from lib.predict import predict, rules_notice
from lib.recipes import settings_for
from lib.runs import cached_run
from lib.withholding import Rules

FINDINGS = {
    **{"fever": "R50.9", "nausea": "R11.0", "asthma": "J45.909", "gout": "M10.9", "pneumonia": "J18.9"},
    **{
        "low back pain": "M54.5",
        "a fall": "W19.XXX",
        "cough": "R05.9",
        "hypertension": "I10",
        "anemia": "D64.9",
    },
}


def corpus_where(denied_is_coded):
    generator, documents = np.random.default_rng(0), []
    for number in range(150):
        first, second, denied = generator.choice(list(FINDINGS), 3, replace=False)
        text = f"The patient has {first} and {second}." + f" Denies {denied}." * denied_is_coded
        codes = {FINDINGS[name] for name in (first, second, denied)[: 2 + denied_is_coded]}
        if number % 5 == 0:
            text, codes = text + " Her mother had diabetes.", codes | {"Z83.3"}
        split = ["train", "train", "train", "train", "dev", "test"][number % 6]
        documents.append(Document(str(number), str(number), split, text, tuple(sorted(codes))))
    return Corpus("own notes", "own", "en", Icd10(), tuple(documents))


def trained(model, denied_is_coded=True):
    return cached_run(corpus_where(denied_is_coded), settings_for(model, "small"))


def coded(run, text, **options):
    return {code["code"]: code for code in predict(run, {"note": text}, **options)[0]["codes"]}


@pytest.mark.parametrize("model", ["evidence", "tfidf"])
@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("The patient has gout. Denies fever.", "denies"),
        ("The patient has gout. Her mother had fever.", "someone else"),
        ("The patient has gout. Return if the patient has fever.", "could happen"),
    ],
)
def test_a_code_that_is_ruled_out_is_listed_with_its_reason(model, text, reason):
    codes = coded(trained(model), text)
    assert codes["M10.9"]["assigned"] and not codes["M10.9"]["withheld"]
    assert not codes["R50.9"]["assigned"] and reason in codes["R50.9"]["withheld"]
    assert coded(trained(model), text, as_coded=True)["R50.9"]["assigned"]


@pytest.mark.parametrize("model", ["evidence", "tfidf"])
def test_one_affirmed_mention_is_enough_and_family_history_is_about_the_family(model):
    codes = coded(trained(model), "Denies fever. Her mother had diabetes. Then the patient has FEVER.")
    assert codes["R50.9"]["assigned"] and codes["Z83.3"]["assigned"]


def test_the_user_is_told_when_their_coders_code_what_is_denied():
    run = trained("tfidf")
    assert run.denied_findings.coded == run.denied_findings.cases > 30 and "--as-coded" in rules_notice(run)
    assert not rules_notice(trained("tfidf", denied_is_coded=False))


def test_an_unfinished_code_is_not_assigned_and_an_unbillable_one_is_marked():
    run, text = trained("tfidf"), "The patient has a fall and low back pain and gout."
    codes = coded(run, text)
    assert "only the start" in codes["W19.XXX"]["withheld"] and not codes["W19.XXX"]["assigned"]
    assert [codes[code]["billable"] for code in ("M54.5", "M10.9")] == [False, True] and codes["M54.5"][
        "assigned"
    ]
    printed = as_text(predict(run, {"note": text}), {"note": text})
    assert "Not billable" in printed and "Not assigned. It is only the start" in printed
    assert not any(map(Icd10().is_unfinished, ["S06.0X", "W19.XXXA", "0DTJ4ZX", "J09.X"]))


def withheld(run, text, **spans_of):
    evidence = {run.labels.column[code.replace("_", ".")]: [span] for code, span in spans_of.items()}
    return {
        run.labels.codes[column]: reason for column, reason in Rules(run).withheld(text, evidence).items()
    }


def with_notes(corpus, *code_lists):
    more = (
        Document(f"more {place}", "more", "train", "More.", codes) for place, codes in enumerate(code_lists)
    )
    return cached_run(
        replace(corpus, documents=(*corpus.documents, *more)), settings_for("frequency", "small")
    )


def test_rivals_are_not_assigned_together_unless_coders_do_so():
    text, here, there = "alpha beta", (0, 5), (6, 10)
    apart = with_notes(corpus_where(False), ("E10.9",), ("E11.9",), ("J45",), ("J45.20",))
    assert "Excludes1" in withheld(apart, text, E11_9=here, E10_9=there)["E10.9"]
    assert "above or below J45.909" in withheld(apart, text, J45_909=here, J45=there)["J45"]
    assert "alternative to J45.909" in withheld(apart, text, J45_909=here, J45_20=here)["J45.20"]
    assert not withheld(apart, text, J45_909=here, J45_20=there, E11_9=here)
    together = with_notes(corpus_where(False), ("E10.9", "E11.9"))
    assert not withheld(together, text, E11_9=here, E10_9=there)


def test_common_siblings_that_coders_keep_apart_are_rivals_on_any_words(tiny):
    notes = tuple(
        replace(note, codes=(["96.71", "96.72"][place % 2],)) for place, note in enumerate(tiny.documents)
    )
    run = cached_run(replace(tiny, system=Icd9(), documents=notes), settings_for("frequency", "small"))
    assert withheld(run, "alpha beta", **{"96_71": (0, 5), "96_72": (6, 10)}).keys() == {"96.72"}


def test_a_cause_must_be_in_the_note():
    run = trained("evidence")
    assert "cause" in withheld(run, "liver disease", K70_9=(0, 13))["K70.9"]
    assert not withheld(run, "liver disease from alcohol", K70_9=(0, 13))


def test_excludes1_notes_reach_down_the_tree():
    assert (
        excludes("E11.65", "E10.9") and excludes("J18.9", "J69.0") is False and not excludes("I10", "E11.9")
    )
