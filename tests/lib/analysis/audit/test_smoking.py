import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_prep.storage import read_json
from lib.analysis.audit import accuracy
from lib.analysis.audit.smoking import read_smoking
from lib.sources import stored_result

# All invented.
ENGLISH = {
    "current": [
        "Smokes 2 ppd.",
        "+tob, no EtOH.",
        "No alcohol but smokes daily.",
        "Wants to quit smoking this spring.",
        "Quit smoking in 2001 but relapsed last year.",
        "Previously 2 ppd, now 5 cigs a day.",
        "Lives with his wife and smokes a pipe of tobacco.",
        "Tobacco: [ ] never [ ] former [x] current",
        "Smokes quite a lot.",
        "Smoker [x] Ex-smoker [ ]",
        "Denies drugs, endorses smoking.",
        "Drugs: no Tobacco: yes",
        "Woman with no cardiac history, tobacco 2 ppd, no alcohol.",
        "FAMILY HISTORY: Father had gout SOCIAL HISTORY: Smokes ten a day EXAM: Normal",
        "Tobacco Use\n  Smoking status: Every Day\n  Packs/day: 0.50\n  Smokeless tobacco: Never",
        "Tobacco use: Current every day smoker",
        "Smoker: Y",
        "Risk factors include diabetes and smoking a pack a day.",
        "She has never tried to quit smoking.",
        "Smokes daily. Stopped using marijuana.",
        "Tobacco: 10 a day",
        "Problems: asthma, tobacco abuse, gout.",
        "He smokes a pack a day and used to work in a mine.",
        "Her husband reports that she smokes.",
    ],
    "past": [
        "Ex-smoker.",
        "40 pack-years. Quit in [**2101-3-4**].",
        "Tobacco: former\nAlcohol: none",
        "The patient, who used to work on the docks, has not smoked\nfor the last twelve years.",
        "Does not smoke. Had a 20 pk-yr habit.",
        "No longer smokes.",
        "Stopped smoking and has never relapsed; lives with a son who smokes.",
        "SMOKED UNTIL 1990.",
        "Has a long history of smoking. He denies smoking now.",
        "She has not smoked since she quit.",
        "Tobacco Use\n  Smoking status: Former\n  Packs/day: 1.00\n  Types: Cigarettes\n  Quit date: 2004",
        "Smoking status: Former Smoker\nCurrent packs/day: 0.00\nSmokeless tobacco: Never Used",
        "Former smoker of 2 packs a day, currently drinks wine.",
        "Positive for tobacco in the past.",
        "Two packs a day. He quit in May and drinks no alcohol.",
        "An ex-smoker, her husband still smokes.",
    ],
    "never": [
        "Denies alcohol, drugs or tobacco.",
        "Tob: none",
        "Tobacco:\nDenies",
        "Lifelong non-smoker; wife smokes.",
        "The patient lives on her own in a small flat and does not\nsmoke.",
        "Doesn’t smoke. Smokes marijuana.",
        "0 pack-years.",
        "Tobacco Use\n  Smoking status: Never\n  Smokeless tobacco: Never",
        "Smoking? No",
        "Current smoker: N",
        "Do you smoke? No.",
        "He does not smoke, nor do the people with whom he lives smoke.",
        "She does not smoke and lives with people who smoke.",
        "No prior history of smoking.",
        "Tobacco: He does not smoke cigarettes.",
        "Never a smoker.",
        "He was a lifelong nonsmoker.",
        "She has never been a smoker.",
        "Alcohol: yes Tobacco: no Drugs: no",
    ],
    "unmentioned": [
        "",
        "Father was a smoker.",
        "Second-hand smoke at work.",
        "PPD was negative.",
        "Smokes crack.",
        "Uses chewing tobacco.",
        "Smoking status unknown.",
        "Ice pack applied.",
        "Tobacco",
        "Tobacco Use\nAlcohol Use\n  Two beers a week",
        "Smoking:\nAlcohol: none",
        "Smoker: ____",
        "Smoking status: Not documented",
        "Smoking status: Never assessed",
        "Tobacco: [ ] never [ ] former [ ] current",
        "Her asthma flared after a visit to a casino that allows smoking.",
        "We talked about the dangers of tobacco.",
        "If he starts smoking, the graft may fail.",
        "Family History:\nLung cancer, heavy smoker.",
    ],
}
SPANISH = {
    "current": [
        "Fumador de 20 cigarrillos al día.",
        "Sin alergias conocidas, fumadora.",
        "Se le aconsejó dejar de fumar.",
        "Fumador de 15 cigarrillos y exbebedor hasta hace 4 años.",
        "Sin historia familiar relevante, fumador.",
        "Fumadora, con asma hasta los 12 años.",
    ],
    "past": ["Exfumador.", "Ex-fumadora desde 2004.", "Fumador hasta hace 9 años.", "Dejó de fumar en mayo."],
    "never": [
        "No fumador.",
        "No bebe ni fuma.",
        "Tabaquismo negado.",
        "No es fumadora.",
        "Tabaco: 0",
        "Fumador: No",
        "No ha sido fumadora",
    ],
    "unmentioned": [
        "Fumadora pasiva.",
        "Su padre era fumador.",
        "Fumador de cannabis.",
        "Toma fumarato ferroso.",
        "Tabaco: no consta",
    ],
}


@pytest.mark.parametrize(
    ("language", "status", "text"),
    [
        (language, status, text)
        for language, cases in {"en": ENGLISH, "es": SPANISH}.items()
        for status in cases
        for text in cases[status]
    ],
)
def test_what_clinicians_write(language, status, text):
    assert read_smoking(text, language).status == status


@pytest.mark.parametrize(
    ("text", "status", "judgement"),
    [
        ("Smokes 1 ppd.", "current", False),
        ("Quit smoking 6 years ago.", "past", False),
        ("Quit smoking 2 weeks ago.", "past", True),
        ("History of tobacco use.", "past", True),
        ("Smokes socially.", "current", True),
        ("HPI: Still smokes.\n\nSocial History:\nNon-smoker.", "current", True),
    ],
)
def test_matters_of_judgement(text, status, judgement):
    statement = read_smoking(text, "en")
    assert (statement.status, statement.judgement) == (status, judgement)


def test_evidence_is_the_clause_and_what_carries_on_from_it():
    text = "Retired. Smoked 1 ppd. Quit in 1990. Lives alone."
    assert [text[start:end] for start, end in read_smoking(text, "en").evidence] == [
        "Smoked 1 ppd. Quit in 1990."
    ]


@pytest.mark.parametrize("language", ["en", "es"])
@given(
    text=st.lists(
        st.sampled_from(["smokes", "no", "quit", "fumador", "ex", "İ", ". ", "\n", " ", ":", "[ ]", "wife"])
    ).map("".join)
)
def test_any_text_has_evidence_exactly_when_it_has_a_status(language, text):
    statement = read_smoking(text, language)
    assert bool(statement.evidence) == (statement.status != "unmentioned")
    assert all(0 <= start < end <= len(text) for start, end in statement.evidence)


def test_the_stored_accuracy_is_this_readers(outside_data):
    stored = read_json(stored_result("smoking-reader.json"))
    assert {language: figures["cases"] for language, figures in accuracy.measure().items()} == {
        language: figures["cases"] for language, figures in stored.items()
    }
