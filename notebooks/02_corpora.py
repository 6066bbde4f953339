# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Corpora and preprocessing
#
# A model learns from a [corpus](../book/notation.md#corpus), which is a collection of notes together with the
# codes that people gave them. Both of our papers use [MIMIC](../book/notation.md#mimic)-III, the records of a
# Boston hospital. Only approved researchers may read it, and we have no MIMIC notes. **What can we train on
# instead, and how does a note become something that a model can read?**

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
from data_prep.text.preprocessor import preprocessor_for
from data_prep.text.tokens import tokenizer
from lib import plots
from lib.analysis.corpus import split_statistics, unknown_share
from lib.analysis.examples import typical_note
from lib.book.chapter import Chapter

import pandas as pd

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# ### No open corpus has everything
#
# We would like many real hospital notes with ICD codes, and no such corpus is open to all. So we use several,
# each for what it is good at. Every chapter can be run on any of them.
#
# | Name | What it is | Codes |
# |---|---|---|
# | `simulated` | Made-up English notes on hospital stays | ICD-9-CM |
# | `codiesp-d`, `codiesp-p` | 1,000 Spanish case reports, with their diagnoses or their procedures | ICD-10 |
# | `codiesp-d-en` | The same reports, translated into English by machine | ICD-10 |
# | `cantemist` | 1,301 Spanish reports on cancer patients, with section headings | ICD-O |
# | `medline` | 14,832 English summaries of medical articles | MeSH |
# | `mimic3` and others | [Your own copy of MIMIC](../book/reference/mimic.md) | ICD-9-CM, ICD-10 |
# | a file | [Your own notes](../book/reference/own-notes.md) | any |
#
# **Simulated notes** are written by a program, so we know the truth behind each. Each effect that the papers
# claim has a [dial](../book/notation.md#dial) that turns it up or down, which lets us check that our code
# works. A score on simulated notes says nothing about hospitals.
#
# **[CodiEsp](../book/notation.md#codiesp) and [Cantemist](../book/notation.md#cantemist)** are real cases,
# coded by professionals. But each has only about 500 cases to train on, where MIMIC-III has 47,719.
#
# **[MEDLINE](../book/notation.md#medline)** is here for its size. Librarians gave each of its summaries, or
# *abstracts*, a dozen or so Medical Subject Headings (MeSH). Its 10,818 training abstracts have 8,653
# different headings. These have titles and a tree, and most are rare, just as with ICD codes, so we call them
# codes too. But the texts are short, have no sections, and are not about patients. `medline:train=500` keeps
# only 500 training abstracts, so that you can see what more data does.
#
# ### Three splits keep a score honest
#
# A model can learn its notes by heart, so it must be scored on others. Each corpus therefore has three
# [splits](../book/notation.md#split). A model learns from *train*. We make our choices, such as when to stop
# training, by its score on *dev*. We look at *test* only to report the result. Nothing that is learned or
# chosen ever sees the test split.
#
# ### From text to tokens
#
# A model reads a note as a row of [tokens](../book/notation.md#token), which are roughly its words. The two
# papers cut text up differently. [Falis et al. (2019)](https://aclanthology.org/D19-6220/) use *plain*
# tokens: they drop punctuation and numbers. [Zhang et al.
# (2022)](https://aclanthology.org/2022.coling-1.254/) use the library spaCy, keep punctuation, and replace
# each number by `NUM`. They also replace each word by its dictionary form, or
# [lemma](../book/notation.md#lemma), so that *walked* becomes *walk*.

# %%
sentence = "Pt walked 200 feet on [**2150-3-7**]. Started aspirin 81mg; denies chest pains."
styles = {
    "plain": tokenizer("plain", "en", False),
    "spaCy": tokenizer("spacy", "en", False),
    "spaCy's lemmas": tokenizer("spacy", "en", True),
}

# %% tags=["remove-input"]
tokens_by_style = {name: " ".join(tokenise(sentence).words) for name, tokenise in styles.items()}
chapter.table(
    pd.DataFrame(tokens_by_style.items(), columns=["Style", "Tokens"]),
    "One invented sentence in three styles. The part in square brackets is how MIMIC hides a date.",
)

# %% [markdown]
# If two models read different tokens, a gap between their scores may come from the tokens alone. So in these
# chapters every model reads spaCy's tokens, without lemmas. On MIMIC, where the aim is to repeat the papers,
# each has its own paper's.
#
# ## Experiment
#
# Here is this copy's corpus, with one of its notes. The codes that the coders gave a note are its [gold
# codes](../book/notation.md#gold-code).

# %% tags=["remove-input"]
chapter.table(split_statistics(chapter.corpus), "The size of each split.", chapter.corpus)
with chapter.quoting():
    note = typical_note(chapter.corpus)
    chapter.note(note.text, "A training note of middling length. Try to guess its codes before you read on.")
    gold_titles = {code: chapter.corpus.system.title(code) for code in note.codes}
    chapter.table(
        pd.DataFrame(gold_titles.items(), columns=["Code", "Title"]),
        "That note's gold codes.",
        chapter.corpus,
    )

# %% [markdown]
# The tokens that a model knows are its *vocabulary*, which is made from the training text. Any other token is
# read as *unknown*.

# %%
train, dev = ([document.text for document in chapter.corpus.split(name)] for name in ("train", "dev"))
settings = {style: chapter.settings("caml", tokens=style) for style in ("plain", "spacy")}
fitted = {style: preprocessor_for(chapter.corpus, chosen) for style, chosen in settings.items()}
lengths = {
    style: pd.Series([len(preprocessor.tokenise(text).words) for text in train])
    for style, preprocessor in fitted.items()
}

# %% tags=["remove-input"]
rows = {
    style: {
        "Vocabulary": len(preprocessor.words) - 2,
        "Median length": round(lengths[style].median()),
        "Notes cut short": int((lengths[style] > settings[style].max_tokens).sum()),
        "Unknown share of dev": unknown_share(preprocessor, dev),
    }
    for style, preprocessor in fitted.items()
}
chapter.figure(
    plots.note_lengths(lengths),
    "The lengths of the training notes. The curve of spaCy's tokens lies further right, as it counts punctuation too.",
    alt="Two histograms of note length, one for each kind of token.",
    source=chapter.corpus,
)
chapter.table(
    pd.DataFrame.from_dict(rows, orient="index").rename_axis("Tokens"),
    f"What each kind of token gives. A note is cut short after {settings['plain'].max_tokens:,} tokens.",
    chapter.corpus,
)

# %% [markdown]
# ## Findings

# %% tags=["remove-input"]
dev_codes = pd.Series([code for document in chapter.corpus.split("dev") for code in document.codes])
unseen = 1 - dev_codes.isin(chapter.corpus.training_counts.keys()).mean()
chapter.say(
    f"In {chapter.notes}, a typical note has {rows['spacy']['Median length']:,} tokens, and only a few of them justify "
    f"any one code. Of the gold codes in dev, {unseen:.1%} are on no training note. That share matters, because "
    "most models can't give a code that they have never seen."
)

# %% [markdown]
# ## Limits
#
# - Case reports are written for journals. They are shorter and tidier than a hospital's own notes.
# - Our lemmas come from a table and our sentences from punctuation, so that nothing has to be downloaded.
#   DiscNet's authors used a trained English tagger. A table ignores context, as the first exercise shows.
# - CodiEsp and Cantemist come with more cases that have no codes, and we learn the vocabulary from those too.
#   Some repeat a dev or test case, so we drop any that shares a quarter of its eight-word sequences with
#   those splits.
# - MEDLINE's abstracts are under their publishers' copyright, so the book quotes them only if you add
#   `--show-text`.
# - We split MEDLINE by a hash of each abstract's id, with 20% for test and 7% for dev. Each smaller training
#   set is part of every larger one. We leave out the headings *Male* and *Female*, which have no place in the
#   tree. Half of the others have several places, and we take the first among the diseases, or else the first
#   of all. A heading's three ancestors are the top three nodes of its branch.
#
# ## Exercises
#
# **1.** Find a phrase about a side of the body whose meaning is changed by lemmas.

# %% tags=["solution"]
# Your turn: phrase = ...
phrase = "pain in the left leg"

chapter.check(
    phrase,
    lambda text: "leave" in styles["spaCy's lemmas"](text).words,
    "One of the two sides is also the past tense of a verb.",
)

# %% [markdown] tags=["solution"]
# The table takes *left* for the past tense of *leave*. Many ICD-10 codes differ only in their side, so a
# model that reads lemmas has to learn that *leave* can mean *left*.

# %% [markdown]
# **2.** Every token remembers where it came from: `tokens.spans` has its first character and the one after
# its last. Use that to get back the text of the token `NUM`.

# %% tags=["solution"]
tokens = styles["spaCy"](sentence)
# Your turn: original = ...
original = sentence[slice(*tokens.spans[tokens.words.index("NUM")])]

chapter.check(
    original, "4d83a1", "Find the place of NUM in `tokens.words`, and slice `sentence` by its span."
)

# %% [markdown] tags=["solution"]
# The model sees only `NUM`, but the span leads back to *200*. This is how later chapters shade the very words
# of a note that a model looked at.

# %% [markdown]
# **3.** A note's section on past illnesses names diseases that must not be coded, which is why sections
# matter. Which of [the simulator's dials](../book/reference/simulator.md) would you set to zero to make
# sections useless?

# %% tags=["solution"]
# Your turn: dial = ...
dial = "history"

chapter.check(dial, "19d945", "Give its name as text. It is about past and family illness.")

# %% [markdown] tags=["solution"]
# With `corpus = "simulated:history=0"`, no note names an illness that the patient does not have now. A word
# then means the same wherever it stands, so a model that knows the sections should gain nothing. [The
# ablations](11_ablations.ipynb) use this as a check.
