"""All sentences are invented. The mention is in angle brackets."""

from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_prep.text.assertions import Assertion, Assertions

LONG_ITEM = "diabetes mellitus of an unspecified type without mention of complication"
ENGLISH = {
    "affirmed": [
        "No cough, but she has a <fever>.",
        "No change in the <effusion>.",
        "Diagnoses:\ncirrhosis of liver without mention of alcohol\n<respiratory failure>\nanemia",
        f"Diagnoses:\n{LONG_ITEM}\n<respiratory failure>\nanemia",
        f"Diagnoses:\nasthma\n{LONG_ITEM}\n<anemia>",
        "asthma\nmigraine without aura\n<hypertension> that was first found at a routine visit to the clinic",
        "Diagnoses:\nmigraine without aura\nasthma\n<anemia>",
        "No known allergies, <asthma>, gout.",
        "<Pneumonia> cannot be ruled out.",
        "We cannot rule out <pneumonia>.",
        "The <pain> did not improve.",
        "Antibiotics did not relieve his <pain>.",
        "Takes no medication for <hypertension>.",
        "Denies cough. <Fever> since Monday.",
        "Brought in by her mother with a <rash>.",
        "His wife reports <snoring>.",
        "Non-productive cough and <fever>.",
        "A man without a doctor who presented with <chest pain>.",
        "<Diabetes>: no complications so far.",
        "Assessment:\n<Pneumonia>:\nContinue antibiotics.",
        "<Pneumonia>:\nPlan: antibiotics.",
        "Family History:\nNone.\n\nAdmitted with <sepsis>.",
        "Gram-negative <sepsis>.",
        "Probable <pneumonia>.",
        "Mother of three with <asthma>.",
        "<Breast cancer>, HER2 negative.",
        "[x] <asthma> [ ] gout",
    ],
    "denied": [
        "She came in without cough or\n<fever>",
        "Symptoms:\nShe denies any chest pain, shortness of breath, nausea or abdominal\n<pain>",
        "She came in without any new\n<fever>.",
        "Denies nausea, vomiting and <fever>.",
        "No nausea, <vomiting>, or fever.",
        "No fever, chills, <night sweats>.",
        "There is no evidence of acute <pneumonia>.",
        "<Atrial fibrillation> was ruled out.",
        "She has not had any <chest pain>.",
        "Cough without <fever>.",
        "Negative for <diabetes>.",
        "No prior history of <stroke>.",
        "Cough: yes <Fever>: no",
        "<Diabetes>? No",
        "Serology for <HIV> was negative.",
        "The scan did not show a <fracture>.",
    ],
    "hypothetical": [
        "Return if you have <chest pain>.",
        "The risks of the operation include bleeding, <infection> and stroke.",
        "Risks were explained, including but not limited to <bleeding>.",
        "Heparin to prevent <thrombosis>.",
        "A scan was ordered to rule out <embolism>.",
        "Informed Consent:\nWe discussed bleeding and <infection>.",
    ],
    "past": ["History of <stroke>.", "<Tuberculosis> ten years ago.", "Past Medical History:\n<Gout>"],
    "someone else's": [
        "Her brother has <epilepsy>.",
        "She has a brother with <epilepsy>.",
        "Father with diabetes and <hypertension>.",
        "Family history of <colon cancer>.",
        "Family History:\n<Diabetes>\nGout",
        "There is <asthma> in her sister.",
    ],
    "unanswered": ["<Diabetes>: unknown", "<Asthma>: ____", "[x] asthma [ ] <gout>"],
}
SPANISH = {
    "affirmed": [
        "Sin alergias conocidas, <hipertensión>, gota.",
        "No mejoró el <dolor>.",
        "Sin mejoría de la <fiebre>.",
        "No se puede descartar <neumonía>.",
        "Linfoma no Hodgkin y <anemia>.",
        "Varón sin antecedentes que acude por <fiebre>.",
        "La madre refiere <tos>.",
        "Sin antecedentes familiares de interés, acude por <disnea>.",
    ],
    "denied": [
        "No presenta <fiebre>.",
        "Sin náuseas, <vómitos> ni fiebre.",
        "Niega tos, <disnea> y fiebre.",
        "Se descartó <neumonía>.",
        "No <fiebre>.",
        "La serología de <VIH> fue negativa.",
        "No se observaron signos de <metástasis>.",
    ],
    "hypothetical": ["Volver si aparece <fiebre>.", "TAC para descartar <embolia>."],
    "past": ["Antecedentes de <ictus>."],
    "someone else's": ["Su hermano padece <epilepsia>.", "Antecedentes familiares de <cáncer>."],
    "unanswered": ["<Diabetes>: no consta"],
}


@pytest.mark.parametrize(
    ("language", "expected", "marked"),
    [
        (language, assertion, marked)
        for language, cases in {"en": ENGLISH, "es": SPANISH}.items()
        for assertion in cases
        for marked in cases[assertion]
    ],
)
def test_what_a_note_says_of_a_mention(language, expected, marked):
    text = marked.replace("<", "").replace(">", "")
    assert Assertions(text, language).of(marked.index("<"), marked.index(">") - 1) == expected


@pytest.mark.parametrize("language", ["en", "es"])
@given(
    st.lists(st.sampled_from(["no ", "ni ", "if ", "mother ", "İ", ". ", "\n", ", ", ":", "[ ]", "("])).map(
        "".join
    )
)
def test_another_paragraph_changes_nothing(language, before):
    assert Assertions(before + "x", language).of(len(before), len(before) + 1) in get_args(Assertion)
    text = before + ".\n\nFever."
    assert Assertions(text, language).of(len(text) - 6, len(text) - 1) == "affirmed"
