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
# Both papers use MIMIC-III, which only credentialed researchers may read. We have no MIMIC notes. **What
# can the models be trained on instead, and what does each of them see of a note?**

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
from data_prep.simulator.dials import Dials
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
# ### The corpus is a parameter
#
# | Name | What it is | Codes |
# |---|---|---|
# | `simulated` | Generated English discharge summaries, in MIMIC-III's file format | ICD-9-CM |
# | `codiesp-d`, `codiesp-p` | 1,000 Spanish case reports, coded by professionals | ICD-10-CM, ICD-10-PCS |
# | `codiesp-d-en` | The organisers' machine translation of those reports | ICD-10-CM |
# | `cantemist` | 1,301 Spanish oncology cases with section headings | ICD-O |
# | `medline` | 14,832 English journal abstracts, indexed by professionals | MeSH |
# | `mimic3` and others | [Your own PhysioNet download](reference/mimic.md) | ICD-9-CM, ICD-10 |
# | a file | [Your own notes](reference/own-notes.md) | ICD-9-CM, ICD-10 |
#
# The simulator is a laboratory, not a benchmark. Each effect that the papers claim has a
# [dial](reference/simulator.md), so that we can check that a mechanism does what it is meant to do. A
# score on simulated notes says nothing about hospitals.
#
# The open clinical corpora have only 500 training cases each, so MEDLINE is here for its size. Its 10,818
# training abstracts have 8,653 different Medical Subject Headings (MeSH), with titles, a tree and a long tail, much
# as MIMIC-III's codes do. But it is neither clinical text nor ICD, and its texts are short and have no sections.
# `medline:train=500` keeps 500 of the training abstracts, with the same dev and test. Each smaller set is part of
# every larger one, so you can see what more data does. The abstracts are under their publishers' copyright, so the
# book quotes them only if you ask for that with `--show-text`.
#
# A hash of each abstract's PubMed id decides its split: 20% go to test and 7% to dev. We leave out the headings
# *Male* and *Female*, which have no place in the tree. Half of the others have several places, and we take the first
# among the diseases, or else the first of all. MeSH is up to 13 levels deep, so a heading's three ancestors are the
# top three nodes of its branch, as a chapter, a block and a category are in ICD.
#
# Whatever is fitted (vocabulary, vectors, headings, thresholds) never sees the test split. CodiEsp
# and Cantemist come with uncoded background text, which helps the vocabulary and the word vectors. Some of it
# repeats a dev or test case under another name, so a background text is dropped if a quarter of its
# eight-word sequences occur in those splits.
#
# ### Two kinds of token
#
# {cite:t}`falis2019` lower-case the text and drop punctuation and pure numbers. {cite:t}`zhang2022` keep
# punctuation, lemmatise, replace numbers by `NUM`, and split sentences with spaCy. Each model gets its
# own paper's tokens, and every token remembers the characters that it came from.

# %%
sentence = "Pt walked 200 feet on [**2150-3-7**]. Started aspirin 81mg; denies chest pains."
styles = {"plain": tokenizer("plain", "en", False), "spacy": tokenizer("spacy", "en", True)}

# %% tags=["remove-input"]
chapter.table(
    pd.DataFrame(
        {
            "Style": list(styles),
            "Tokens": [" ".join(tokenise(sentence).words) for tokenise in styles.values()],
        }
    ),
    f"An invented sentence in both styles: {sentence}",
)

# %% [markdown]
# ## Experiment

# %% tags=["remove-input"]
chapter.table(
    split_statistics(chapter.corpus), f"Documents and codes in {chapter.notes}, as in Falis's Table 1."
)
with chapter.quoting():
    note = typical_note(chapter.corpus)
    chapter.note(note.text, "The training note of median length.")
    gold_titles = {code: chapter.corpus.system.title(code) for code in note.codes}
    chapter.table(pd.DataFrame(gold_titles.items(), columns=["Code", "Title"]), "That note's gold codes.")

# %%
train, dev = ([document.text for document in chapter.corpus.split(name)] for name in ("train", "dev"))
settings = {"plain": chapter.settings("ontological"), "spacy": chapter.settings("bigru")}
fitted = {name: preprocessor_for(chapter.corpus, chosen) for name, chosen in settings.items()}
lengths = {
    name: pd.Series([len(preprocessor.tokenise(text).words) for text in train])
    for name, preprocessor in fitted.items()
}

# %% tags=["remove-input"]
rows = {
    name: {
        "Vocabulary": len(preprocessor.words) - 2,
        "Median tokens": round(lengths[name].median()),
        "Length limit": settings[name].max_tokens,
        "Training notes cut": int((lengths[name] > settings[name].max_tokens).sum()),
        "Unknown share of dev": unknown_share(preprocessor, dev),
    }
    for name, preprocessor in fitted.items()
}
chapter.figure(
    plots.note_lengths(lengths),
    f"Lengths in the training split of {chapter.notes}.",
    alt="Two histograms of note length, one for each kind of token.",
)
chapter.table(
    pd.DataFrame.from_dict(rows, orient="index").rename_axis("Tokens"),
    f"What each kind of token gives, in {chapter.notes}.",
)

# %% [markdown]
# ## Reading

# %% tags=["remove-input"]
dev_codes = pd.Series([code for document in chapter.corpus.split("dev") for code in document.codes])
unseen = 1 - dev_codes.isin(chapter.corpus.training_counts.keys()).mean()
chapter.say(
    f"In {chapter.notes}, the median note has {rows['plain']['Median tokens']:,} plain tokens and "
    f"{rows['spacy']['Median tokens']:,} of spaCy's, which count punctuation and numbers. "
    "A gold code that no training note has counts as a miss for any model that can't give it. "
    f"Here, that puts {unseen:.1%} of dev's recall out of reach before training starts."
)

# %% [markdown]
# ## Limits
#
# - Lemmas come from spaCy's lookup tables and sentences from its punctuation rule, so that nothing has to
#   be downloaded. DiscNet's released code uses a trained English pipeline. Lookup ignores context: it
#   turns *left* into *leave*. The setting `lemmas=false` switches it off.
# - With spaCy's tokens a de-identification mark becomes the one token `DEID`. With plain tokens the words
#   inside it stay, as they do in the papers' pipeline.
# - Case reports are written for journals. They are shorter and tidier than discharge summaries.
#
# ## Exercises
#
# **1.** Find a clinical phrase whose meaning lookup lemmas change.

# %% tags=["solution"]
print(styles["spacy"]("left leg wound, AIDS").words)

# %% [markdown]
# **2.** Use the character offsets to get back the original spelling of every token that became `NUM` or
# `DEID` in the invented sentence.

# %% tags=["solution"]
tokens = styles["spacy"](sentence)
print(
    [
        sentence[start:end]
        for word, (start, end) in zip(tokens.words, tokens.spans, strict=True)
        if word.isupper()
    ]
)

# %% [markdown]
# **3.** Which dial would you set to zero to make section types useless? Write the corpus name that does
# it.

# %% tags=["solution"]
name = "simulated:history=0"
print(name, "lists no uncoded past illness:", Dials.parse(name.partition(":")[2]).history == 0)
