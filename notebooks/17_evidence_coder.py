# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The evidence coder
#
# The papers' models learn each code from scratch, and on 500 notes most codes have one example or none. A
# person does better by looking words up. **What should you use, and how much of the work can it take
# over?**

# %% tags=["parameters"]
corpus = "simulated"
data = None
split = None
system = None
language = None
text_column = None
codes_column = None
titles = None
columns = None
size = "quick"
show_text = False

# %% tags=["remove-input"]
from data_prep.errors import UserError
from data_prep.storage import read_json
from data_prep.text.assertions import Assertions
from lib import plots
from lib.analysis.examples import typical_note
from lib.analysis.in_use import calibration, in_use, span_is_right
from lib.book.chapter import Chapter
from lib.coders.evidence.matching import find_hits
from lib.coders.evidence.opinions import with_opinion
from lib.coders.evidence.rivals import rivalries
from lib.predict import predict
from lib.sources import stored_result
from lib.study import records

import pandas as pd

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# The model `evidence` first finds every place where a note might be naming a code, and then learns which
# of those to believe. What it learns is mostly *how to judge a match*, which is the same for all codes.
# So it can give a code that no training note has. It uses no pretrained model, and the only language
# rules behind its scores are a stemmer and a few respellings, such as *f* for *ph*.

# %% tags=["remove-input"]
chapter.figure(
    plots.diagrams.evidence_coder(),
    "The evidence coder. The bold steps learn from hits in notes that the lexicon and the tagger have not seen.",
    alt="Titles and marked phrases make a lexicon, which finds hits in a note. Three steps then rank them.",
)

# %% [markdown]
# ### Entries
#
# The *lexicon* is the list of wordings that the coder looks for. It has two kinds of entry:
#
# - the **titles** of the training codes and of the 20,000 codes of the system that look most like them;
# - every **phrase** that a coder marked as evidence.
#
# A note's word can stand for an entry's word if it has the same stem, shares most of its letter trigrams,
# or is an abbreviation that some text defines. Each entry also has a record: how often it occurs in the
# training notes, and how often such a note has its code.
#
# ### Hits
#
# Let $p_w$ be the chance that an entry's word $w$ is said when its code applies, $q_w$ the chance that
# any sentence has it, $r_w = \ln(p_w / q_w)$, and $m_w$ its strongest link in this sentence. An entry for
# code $l$ scores much as in naive Bayes:
#
# $$
# \text{prior}_l + \sum_w \Big( 0.7\, m_w r_w + (1 - m_w) \big(\ln(1 - p_w) - 0.2\, p_w r_w\big) \Big).
# $$
#
# That is linear in $m$, so one sparse product scores every entry against every sentence.

# %%
chapter.source(find_hits)

# %% [markdown]
# ### Judging
#
# A *tagger* says how likely each word is to be evidence for anything. A small network ranks each hit by
# about fifty features: how much of the entry was found, how far apart, what the tagger thinks of its
# neighbours, and the entry's record in training. A linear model then corrects that by pairs of a nearby
# word and a part of the code, which is where negation, sections, side and grade are learned. Last, each
# code meets its rivals: *pain* loses to *pain in the left knee* on the same words.

# %%
chapter.source(rivalries, folded=True)

# %% [markdown]
# ### A second opinion
#
# Some codes are never named. An abstract about rats gets the heading *Animals*, and a pathology report can
# describe a tumour without calling it anything. Counting words finds such codes, as the
# [TF-IDF baseline](06_label_attention.ipynb) does. So the last step also gets each code's score from a ridge
# regression on words and word pairs, and how often the code keeps company with the note's likeliest other
# codes. It learns how far to trust each of these.

# %%
chapter.source(with_opinion, folded=True)

# %% [markdown]
# So the papers' ideas are all here in another form. Titles are entries, the hierarchy names rivals,
# sections are context, and each code attends to its own few words.
#
# ### With no spans
#
# MIMIC and most people's files have codes but no marked evidence. The coder then guesses it: the best
# match of each code's title, and the phrases of up to three words that go with the code far more often
# than chance.
#
# ### What a note denies
#
# A model learns its coders' habits, and CodiEsp's coders give *fever* to a note that says "no fever". A
# hospital would not want that on a bill. So after any model, `predict` reads the context of each code's
# evidence: its sentence, its field on a form, and its section. The rules are for English and Spanish.

# %%
sentences = [
    "Since Monday she has had a fever.",
    "She denies nausea, vomiting and fever.",
    "No change in the fever.",
    "Return if you get a fever.",
    "Her brother has a fever.",
    "Fever: unknown",
]
starts = [sentence.lower().index("fever") for sentence in sentences]
readings = [
    Assertions(text, "en").of(start, start + 5) for text, start in zip(sentences, starts, strict=True)
]

# %% tags=["remove-input"]
chapter.table(
    pd.DataFrame({"Invented sentence": sentences, "The fever is": readings}), "The reader of context at work."
)

# %% [markdown]
# A code is not assigned if none of its mentions is affirmed or past. It is still listed, with the reason.
# [The command's page](reference/commands.md#predict) has the other checks, such as that of rival codes.
#
# ## Experiment
#
# ### The official test sets
#
# The design was chosen on train and dev. These test splits have been scored twice: once for an earlier
# design, and once for this one. For *train and dev*, the threshold comes from the dev notes'
# cross-validated scores. All scores follow the shared tasks' convention, and so come before the checks of
# `predict`: a denied finding counts as right if the coders gave it. All rows but *no spans* need the coders'
# marked evidence.

# %% tags=["remove-input"]
chapter.table(
    records.official_table(),
    "Stored study: the shared tasks' test scores, one seed, with 95% intervals over notes. A record is the best published figure that we could confirm.",
)
chapter.table(
    records.standing(),
    "Stored study: the train-and-dev runs against those records, and against the aims that we set beforehand. Level means that the record lies inside our interval.",
)

# %% [markdown]
# The records are by {cite:t}`lopez2021`: ensembles of three transformers, pretrained further on oncology
# notes. They learned from train and dev with the coders' spans, and for CodiEsp-D from coded abstracts
# too. The exception is CodiEsp-D's F1, the best of the 2020 shared task, which we know only at second
# hand. {cite:t}`barros2022` claim higher scores on both CodiEsp tasks; we could open only their abstract,
# which gives no figures.
#
# ### Its parts

# %% tags=["remove-input"]
chapter.table(
    records.parts_table(),
    "Stored study: the change in CodiEsp-D's dev scores without each part. One seed, with 95% intervals over notes.",
)

# %% [markdown]
# ### Evidence and calibration
#
# By the rule of the CodiEsp-X task, a code counts only if its span holds a coder's span, with at most ten
# more characters on each side.

# %%
chapter.source(span_is_right)

# %% tags=["remove-input"]
measured = records.compared_in_use()
names = {
    "of_right_codes": "Right codes with a right span",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
}
spans = (
    pd.DataFrame({key: figures["spans"] for key, figures in measured.items()})
    .T[list(names)]
    .rename(columns=names)
)
errors = [figures["calibration"]["error"] for figures in measured.values()]
chapter.table(
    spans.assign(**{"Calibration error": errors}).rename_axis(["Corpus", "Model"]).reset_index(),
    "Stored study: test scores of each assigned code's first span. Calibration error is the mean gap between score and truth, for scores above 0.02. "
    "The evidence coder learned from train and dev with spans, and discnet-re from train without.",
)
chapter.figure(
    plots.reliability(
        {model: measured["CodiEsp-D", model]["calibration"] for model in ("evidence", "discnet-re")}
    ),
    "Stored study: calibration on CodiEsp-D's test split.",
    alt="Two lines of the share of gold codes against the score, beside the diagonal of perfect calibration.",
)

# %% [markdown]
# ### How much is left to a person?
#
# Dev gives the threshold at which 90% or 95% of the assigned codes are right. On test, each gold code is
# then *automatic*, *suggested* among the note's next ten codes, or *left* for the coder to find.

# %% tags=["remove-input"]
chapter.table(
    records.automation_table(measured),
    "Stored study: shares of the test split's gold codes, and the precision that the automatic ones reached.",
)

# %% [markdown]
# ### Cost

# %% tags=["remove-input"]
cost = read_json(stored_result("evidence-cost.json"))
chapter.say(
    "Once loaded, the coder gives codes and evidence for "
    f"{cost['predict']['notes_per_second']:.0f} CodiEsp notes a second, on one core."
)
sizes = pd.DataFrame(cost["train"]).assign(
    minutes=lambda frame: (frame["seconds"] / 60).map("{:.1f}".format),
    megabytes=lambda frame: frame["megabytes"].round().astype(int),
)
chapter.table(
    sizes[["notes", "words", "codes", "minutes", "megabytes"]].rename(columns=str.capitalize),
    f"Stored: training with no spans on simulated notes of MIMIC-III's length, in processor time on {cost['device']}. "
    "MIMIC-III has 47,719 training notes. Measured by python -m lib.bench.evidence.",
)

# %% [markdown]
# ### Live run

# %% tags=["remove-input"]
try:
    run = chapter.run("evidence")
    chapter.results({"TF-IDF": chapter.run("tfidf"), "Evidence coder": run})
except UserError as error:  # It needs titles or phrases that it can find in the notes.
    run = chapter.run("tfidf")
    chapter.say(f"{error} TF-IDF stands in for it below.")

# %% tags=["remove-input"]
note = typical_note(chapter.corpus, "dev")
with chapter.quoting():
    (found,) = predict(run, {"note": note.text})
    rows = [
        (
            coded["code"],
            coded["title"],
            coded["score"],
            "yes" * (coded["code"] in note.codes),
            *(note.text[span["start"] : span["end"]] for span in coded["evidence"][:1]),
        )
        for coded in found["codes"][:10]
    ]
    chapter.table(
        pd.DataFrame(
            [(*row, "")[:5] for row in rows], columns=["Code", "Title", "Score", "Gold", "Evidence"]
        ),
        f"Live run: the ten best codes for the dev note of median length in {chapter.notes}.",
    )

# %% [markdown]
# On your own notes, that is two commands:
#
# ```bash
# icdbook train evidence notes.csv --out run
# icdbook predict run new-note.txt --html codes.html
# ```
#
# ## Reading
#
# The evidence coder is the one to use on a small corpus. With the coders' spans, it is ahead of the records
# that we could confirm on both CodiEsp tasks, in MAP and in F1. On Cantemist it is level in MAP and behind in
# F1, because there a code depends on exactly which words belong to one mention. It met our aims only on
# CodiEsp-P. Without spans, as in most people's files, its MAP is about 0.08 lower.
#
# Marked phrases are worth more than any other part. After them come the titles, which let it give codes that
# it has never seen. The last three parts add nothing that CodiEsp-D's dev split can show. Two of them help
# elsewhere.
# Abbreviations added 0.01 of dev MAP on CodiEsp-P, with one seed. Counting words matters where notes do not
# name their codes: on MEDLINE's dev split the coder has a MAP of 0.621 and a micro-F1 of 0.575, where `tfidf`
# has a MAP of 0.526. We aimed for 0.63 and 0.58 there.
#
# Its scores can be read as chances. Even so, automation has a limit: a threshold set on dev can miss its
# precision on new notes by a few points, and on CodiEsp a fifth of the codes or more are not even
# suggested.
#
# ## Limits
#
# - It finds what a note *names*. A code that must be inferred, from a drug or a blood test, is found only
#   if a coder once marked those words, or if many training notes have it.
# - Case reports name their diagnoses more plainly than hospital notes do, and we have no score on MIMIC.
#   With tens of thousands of notes and no spans, a network may well do better.
# - Simulated notes are written from titles and fixed phrases, which flatters this coder. Its score on
#   them says nothing.
# - We also tried word vectors as links, links learned from marked phrases, phrases borrowed from sibling codes,
#   the English titles beside the Spanish, DiscNet+RE's scores as a feature, and a tagger of where a mention
#   starts and ends. None added more than 0.003 of dev MAP, so none is kept.
# - It learns how to judge from at most 300,000 words of the training notes. The lexicon and the counts use them
#   all. Such limits keep it fast, at a price: on 2,500 long simulated notes, a design with wider ones took three
#   times as long, and had 0.015 more of dev MAP and 0.03 more of micro-F1.
# - The reader of context is a set of rules, and we have no labelled mentions to score it on. It takes a
#   suspected diagnosis as affirmed. If a model's evidence is on the wrong words, it reads the wrong words.
# - A run holds phrases from its training notes. Keep it as private as they are.
#
# ## Exercises
#
# **1.** A sentence lists findings after a *no*. Write one in which the reader of context takes a finding as
# denied though the patient has it.

# %% tags=["solution"]
text = "No fever, rash on both arms."
print(Assertions(text, "en").of(10, 14))
print("This could be a list of two denied findings, or a denial and then a finding. Only a reader can guess.")

# %% [markdown]
# **2.** Is the live run well calibrated on dev? And is it still, with 1 added to every logit?

# %% tags=["solution"]
gold = run.labels.gold(chapter.corpus.split("dev"))
for shift in (0, 1):
    print(f"+{shift}: error {calibration(gold.widen(run.scores('dev') + shift), gold.present)['error']:.3f}")

# %% [markdown]
# **3.** Change the model. Take the spans away, on the small simulated corpus of `chapter.practice`. Do
# the codes or the evidence suffer more?

# %% tags=["solution"]
for name, part in {"with spans": "nothing", "without": "spans"}.items():
    trained = chapter.practice("evidence", leave_out=part)
    right = in_use(trained, chapter.practice_corpus, "dev")["spans"]["of_right_codes"]
    print(f"{name}: dev MAP {trained.metrics['dev']['map']:.3f}, right spans {right:.0%}")
