# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The evidence model
#
# The papers' networks learn each code from its notes, and with 500 notes most codes have one example or none.
# A person who is new to coding does better than that, by looking words up in the list of codes and then using
# their judgement.
#
# We built a model that works in the same way. It is called `evidence`, because it gives each code together
# with the words that justify it, its [evidence](../book/notation.md#evidence). It is the model that we
# recommend for your own notes. **How good is it, and how much of a coder's work can it take over?**

# %% tags=["parameters"]
# This notebook needs icdbook. In its repository, run `pip install . && python -m data_prep.install_gensim`.
corpus = "simulated"  # Or codiesp-d, codiesp-p, codiesp-d-en, cantemist, medline, mimic3, or your own file.
data = None  # For MIMIC, the folder that holds your download.
split = None  # "patient" splits the notes anew, in place of the given split.
system = None  # For your own file: "icd9", "icd9-dx", "icd10" or "other".
language = None  # For your own file, such as "es". English by default.
text_column = None  # Its column of notes, if that is not called text.
codes_column = None  # Its column of codes, if that is not called codes.
titles = None  # A table of your own codes and their titles.
# Your names of its other columns, such as "patient_id=mrn".
columns = None
size = "quick"  # "full" trains to the end, and shows the tables of `icdbook study`.
show_text = False  # True shows the text of private notes.

# %% tags=["remove-input"]
from data_prep.errors import UserError
from data_prep.storage import read_json
from data_prep.text.assertions import Assertions
from lib import plots
from lib.analysis.examples import typical_note
from lib.analysis.in_use import calibration, span_is_right
from lib.book.chapter import Chapter
from lib.coders.evidence.coder import UNFOUND, EvidenceCoder
from lib.coders.evidence.matching import find_hits
from lib.coders.evidence.opinions import with_opinion
from lib.coders.evidence.rivals import rivalries
from lib.predict import predict
from lib.sources import stored_result
from lib.study import records

import numpy as np
import pandas as pd

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# Take the sentence "He has pain in the left knee." The model first finds every code that this might be
# naming: *pain*, *pain in the left knee*, *pain in the right knee*, and more. It then decides which of those
# to believe.
#
# What it learns is mostly how to judge such a match, and that is the same for all codes. So it can give a
# code that no training note has. It uses no pretrained network.

# %% tags=["remove-input"]
chapter.figure(
    plots.diagrams.evidence_coder(),
    "The evidence model, from top to bottom. The upper rows find possible codes, and the three bold steps judge them.",
    alt="Titles and marked phrases make a lexicon, which finds hits in a note. Three steps then rank them.",
)

# %% [markdown]
# ### Finding
#
# The *lexicon* is the list of wordings that the model looks for. It has the
# [titles](../book/notation.md#title) of the training codes, and of the 20,000 other codes that look most like
# them. It also has every phrase that a coder marked as evidence in a training note.
#
# A word of the note can stand for a word of the lexicon if it has the same stem, is spelt much the same, or
# is an abbreviation that some text defines. A sentence then scores for each wording. A word that is found
# counts for it, and a rare word counts for more than a common one. A word that is missing counts against it.
# A wording that scores well at some place is a *hit*.

# %%
chapter.source(find_hits, folded=True)

# %% [markdown]
# ### Judging
#
# A small network first ranks each hit by about fifty facts, such as how much of the wording was found, and
# how often this wording led to its code in training. One of those facts comes from a *tagger*, which has
# learned how likely any word is to be evidence for something.
#
# A second step corrects that rank by the words nearby. This is where the model learns what *no*, *left* or a
# heading does to a code.
#
# Last, each code meets its *rivals*, which are the other codes that rest on the same words. Here *pain* loses
# to *pain in the left knee*. All three steps learn from notes that the lexicon and the tagger have not seen,
# so that they are not fooled by phrases learned by heart.

# %%
chapter.source(rivalries, folded=True)

# %% [markdown]
# ### Codes that are never named
#
# An abstract about rats gets the code *Animals*, though it may never use that word. Counting words finds such
# codes, as [the baseline `tfidf`](06_label_attention.ipynb) does. So the last step also gets a second opinion
# from such a count, and is told how often the code goes together with the note's likeliest other codes. It
# learns how far to trust each.

# %%
chapter.source(with_opinion, folded=True)

# %% [markdown]
# ### When no evidence is marked
#
# Most people's files have codes, but no marks that show where each came from. Such marks are called *spans*.
# Without them the model guesses the evidence. It takes the best match of each code's title, and the short
# phrases that go with the code far more often than chance.
#
# ### What a note denies
#
# A model learns its coders' habits, and CodiEsp's coders give *fever* to a note that says "no fever". A
# hospital would not want that on a bill. So whichever model you use, the command `predict` checks the context
# of each code's evidence, with rules for English and Spanish.

# %%
sentences = [
    "Since Monday she has had a fever.",
    "She denies nausea, vomiting and fever.",
    "No change in the fever.",
    "Return if you get a fever.",
    "Her brother has a fever.",
    "Fever: unknown",
]


def context_of(word, sentence):
    start = sentence.lower().index(word)
    return Assertions(sentence, "en").of(start, start + len(word))


# %% tags=["remove-input"]
chapter.table(
    pd.DataFrame(
        {"Invented sentence": sentences, "The fever is": [context_of("fever", text) for text in sentences]}
    ),
    "The context rules at work. Note that the third sentence has a no, and yet the patient has a fever.",
)

# %% [markdown]
# A code is assigned only if at least one of its mentions is affirmed or past. Otherwise it is listed with the
# reason. [The command's page](../book/reference/commands.md#predict) has its other checks.
#
# ## Experiment
#
# ### Against the best published scores
#
# [CodiEsp](../book/notation.md#codiesp) and [Cantemist](../book/notation.md#cantemist) were made for
# contests, so others' scores on their test notes are known. We score as the contests did, by
# [MAP](../book/notation.md#map) and [micro-F1](../book/notation.md#micro-f1). That is before the checks
# above, so a denied finding counts as right if the coders gave it.
#
# We chose the design on train and dev. The test notes have been scored twice, once for an earlier design and
# once for this one. Every row needs the coders' marked evidence, except those that say *no spans*.

# %% tags=["remove-input"]
CASES = "CodiEsp and Cantemist"
chapter.table(
    records.official_table(),
    "Test scores, with 95% intervals over notes, from one seed. Compare each corpus's first row with its third, as "
    "both learned from train and dev. The fourth is what to expect if your notes have no marked evidence.",
    CASES,
)
chapter.table(
    records.standing(),
    "Those third rows against the best published scores, and against the aims that we set beforehand. Level means that "
    "the published score lies inside our interval.",
    CASES,
)

# %% [markdown]
# The best published scores that we could confirm are by [López-García et al.
# (2021)](https://doi.org/10.1109/ACCESS.2021.3080085), from three large pretrained networks together. They
# too learned from train and dev with the coders' spans, and for CodiEsp-D from coded abstracts as well. The
# exception is CodiEsp-D's F1, the best of the 2020 contest, which we know only at second hand. [Barros et al.
# (2022)](https://aclanthology.org/2022.louhi-1.16/) claim higher scores on both CodiEsp tasks, but we could
# open only their abstract, which gives no figures.
#
# ### Which parts matter?

# %% tags=["remove-input"]
chapter.table(
    records.parts_table(),
    "The change in dev scores when one part is left out, with 95% intervals over notes. The higher a row stands, the "
    "more its part matters.",
    "CodiEsp-D",
)

# %% [markdown]
# ### Can you trust its evidence and its scores?
#
# A person who checks a code wants to be shown the right words. By the contest's rule, our span is right if it
# holds a coder's span, with at most ten more characters on each side.

# %%
chapter.source(span_is_right, folded=True)

# %% [markdown]
# That person also wants a score of 0.9 to mean that nine such codes in ten are right. This is called
# [calibration](../book/notation.md#calibration).

# %% tags=["remove-input"]
measured = records.compared_in_use()
rows = [
    (
        f"{model} on {name}",
        figures["spans"]["of_right_codes"],
        figures["spans"]["f1"],
        figures["calibration"]["error"],
    )
    for (name, model), figures in measured.items()
]
chapter.table(
    pd.DataFrame(
        rows, columns=["Model", "Right codes with a right span", "F1 of code and span", "Calibration error"]
    ),
    "Test scores. Calibration error is the mean gap between a score and the share that is right, for scores above 0.02, "
    "so lower is better. The evidence model learned from train and dev with spans, and discnet-re from train without.",
    CASES,
)
chapter.figure(
    plots.reliability(
        {model: measured["CodiEsp-D", model]["calibration"] for model in ("evidence", "discnet-re")}
    ),
    "How often a code is right, against the score that it got. The nearer a line keeps to the diagonal, the more its "
    "scores can be taken as chances.",
    alt="Two lines of the share of gold codes against the score, beside the diagonal of perfect calibration.",
    source="CodiEsp-D",
)

# %% [markdown]
# ### How much is left to a person?
#
# Suppose that a hospital accepts a code unchecked if at least 90% of such codes are right, or 95%. We find
# that [threshold](../book/notation.md#threshold) on dev. Each gold code of the test notes is then *automatic*
# if it passes, *suggested* if it is among the note's next ten codes, or *left* for the coder to find.

# %% tags=["remove-input"]
chapter.table(
    records.automation_table(measured),
    "Shares of the test notes' gold codes. Precision is the share of automatic codes that really were right, so compare "
    "it with the aim.",
    CASES,
)

# %% [markdown]
# ### Time and memory

# %% tags=["remove-input"]
cost = read_json(stored_result("evidence-cost.json"))
chapter.say(
    "Once it is loaded, the model gives codes and evidence for "
    f"{cost['predict']['notes_per_second']:.0f} CodiEsp notes a second, on one core."
)
sizes = pd.DataFrame(cost["train"]).assign(
    minutes=lambda frame: (frame["seconds"] / 60).map("{:.1f}".format),
    megabytes=lambda frame: frame["megabytes"].round().astype(int),
)
chapter.table(
    sizes[["notes", "words", "codes", "minutes", "megabytes"]].rename(columns=str.capitalize),
    f"Training with no spans, on notes as long as MIMIC-III's, in processor time on {cost['device']}. "
    "MIMIC-III has 47,719 training notes. Measured by python -m lib.bench.evidence.",
    "simulated notes",
)

# %% [markdown]
# ### On this copy's corpus

# %% tags=["remove-input"]
try:
    run = chapter.run("evidence")
    chapter.results({"TF-IDF": chapter.run("tfidf"), "Evidence model": run})
except UserError as error:  # It needs titles or phrases that it can find in the notes.
    run = chapter.run("tfidf")
    chapter.say(f"{error} TF-IDF stands in for it below.")

# %% tags=["remove-input"]
note = typical_note(chapter.corpus, "dev")
with chapter.quoting():
    (found,) = predict(run, {"note": note.text})
    rows = [
        (
            f"{coded['code']} {coded['title']}",
            coded["score"],
            "yes" * (coded["code"] in note.codes),
            "".join(note.text[span["start"] : span["end"]] for span in coded["evidence"][:1]),
        )
        for coded in found["codes"][:10]
    ]
    chapter.table(
        pd.DataFrame(rows, columns=["Code", "Score", "Gold", "Evidence"]),
        "The ten best codes for a dev note of middling length. See whether the gold codes come first.",
        chapter.corpus,
    )

# %% [markdown]
# On your own notes, that is two commands:
#
# ```bash
# icdbook train evidence notes.csv --out run
# icdbook predict run new-note.txt --html codes.html
# ```
#
# ## Findings
#
# **On a small corpus, this is the model to use.** With the coders' spans, it is ahead of the best published
# scores that we could confirm on both CodiEsp tasks. On Cantemist it is level in MAP and behind in F1,
# because there a code depends on exactly which words belong to one mention. It met our own aims only on
# CodiEsp-P. Without spans, as in most people's files, its MAP is about 0.08 lower.
#
# **Marked phrases are worth more than any other part.** After them come the titles, which let it give codes
# that it has never seen. The last three parts add nothing that CodiEsp-D's dev notes can show, but two of
# them help elsewhere. Abbreviations added 0.01 of dev MAP on CodiEsp-P, with one seed. And counting words
# matters where notes do not name their codes. On MEDLINE's dev split the model has a MAP of 0.621 and a
# micro-F1 of 0.575, where `tfidf` has a MAP of 0.526. We aimed for 0.63 and 0.58 there.
#
# **It can take over part of the work, and not all.** Its scores can be taken as chances. But a threshold that
# is set on dev can miss its precision on new notes by a few points, and on CodiEsp a fifth of the codes or
# more are not even suggested.
#
# ## Limits
#
# - It finds what a note *names*. A code that must be inferred, from a drug or a blood test, is found only if
#   a coder once marked those words, or if many training notes have it.
# - Case reports name their diagnoses more plainly than hospital notes do, and we have no score on MIMIC. With
#   tens of thousands of notes and no spans, a network may well do better.
# - Simulated notes are written from titles and fixed phrases, which flatters this model. Its score on them
#   says nothing.
# - When it learns from train and dev, no notes are left over to choose the threshold on. It then scores each
#   dev note with a model that has not seen that note.
# - We also tried linking words by their vectors or by marked phrases, borrowing phrases from sibling codes,
#   English titles beside the Spanish, DiscNet+RE's scores as a further fact, and a tagger of where a mention
#   starts and ends. None added more than 0.003 of dev MAP, so none is kept.
# - Three-fold cross-validation over train and dev found little more to gain from the judging. Longer training,
#   stronger regularisation, a second pass over the codes, and guessing spans again from the model's own best
#   hits added at most 0.002 of MAP or F1. Judging more hits added up to 0.004 of MAP, and boosted trees beside
#   the networks up to 0.005. On MEDLINE's dev split, judging more hits and codes and learning from twice as many
#   words gave 0.626 and 0.578. Each was tried with one seed, and we kept the faster design.
# - It learns how to judge from at most 300,000 words of the training notes, though the lexicon and the counts
#   use them all. Such limits keep it fast, at a price. On 2,500 long simulated notes, a design with wider
#   ones took over three times as long, and had 0.015 more of dev MAP and 0.03 more of micro-F1.
# - We have no labelled mentions on which to score the context rules. They take a suspected diagnosis as
#   affirmed. And if a model's evidence is on the wrong words, they check the wrong words.
# - A trained model holds phrases from its training notes. Keep it as private as they are.
#
# ## Exercises
#
# **1.** Write a sentence about a patient who has a rash, but in which the context rules take the word *rash*
# as denied.

# %% tags=["solution"]
# Your turn: sentence = ...
sentence = "No fever, rash on both arms."

chapter.check(
    sentence,
    lambda text: "rash" in text.lower() and context_of("rash", text) == "denied",
    "Deny something else first, and go on after a comma.",
)

# %% [markdown] tags=["solution"]
# After *no*, a comma usually goes on with a list of things that the patient does not have. Here it starts a
# new statement. The two look alike, and a person tells them apart only by knowing that nobody would deny a
# rash "on both arms".

# %% [markdown]
# **2.** The cell measures the calibration error of this chapter's run. Add 1 to every
# [logit](../book/notation.md#logit), which leaves the order of the codes as it is. What happens to the error?

# %% tags=["solution"]
# Your turn: added = 0
added = 1

gold = run.labels.gold(chapter.corpus.split("dev"))
for shift in (0, added):
    error = calibration(gold.widen(run.scores("dev") + shift), gold.present)["error"]
    print(f"With {shift} added, the error is {error:.3f}.")

# %% [markdown] tags=["solution"]
# The model is now too sure of every code, so the error grows, while its MAP has not moved at all. Ranking
# well and knowing how sure to be are separate skills, and a hospital that wants to automate needs both.

# %% [markdown]
# **3.** Change the model. The cell has a copy of the method that turns judgements into scores, and trains the
# model on 300 simulated notes. Edit it so that every code that was found gets a logit of 0. That leaves the
# finding, and throws away the judging. How much of the score is left?


# %% tags=["solution"]
class MyEvidenceCoder(EvidenceCoder):
    def scores_from(self, judgements):
        scores = np.tile(self.finder.codes["code's prior"] + np.float32(UNFOUND), (len(judgements), 1))
        for row, judgement in zip(scores, judgements, strict=True):
            # Your turn: row[judgement.codes] = judgement.logits
            row[judgement.codes] = 0
        return scores


for name, model in {"The evidence model": "evidence", "Yours": MyEvidenceCoder}.items():
    print(f"{name}: dev MAP {chapter.practice(model).metrics['dev']['map']:.3f}")

# %% [markdown] tags=["solution"]
# Little is left. The finder is generous on purpose, because a code that it misses can hardly be given at all.
# So most of what it finds is wrong, and it is the judging that picks out the right codes.
