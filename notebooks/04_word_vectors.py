# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Word vectors
#
# A neural network computes with numbers, so each word has to become a list of numbers, its [word
# vector](../book/notation.md#word-vector). If *renal* and *kidney* get similar vectors, then what a model
# learns about one also works for the other.
#
# Such vectors can be learned from text alone, with no codes. When coded notes are few, they are most of what
# a model knows about language. **What do they know, and what has to be done to them first?**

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
from data_prep.text.preprocessor import UNKNOWN, preprocessor_for
from data_prep.text.vectors import fit_vectors, starting_vectors, vectors_for
from lib.analysis.corpus import mean_cosine, nearest_words
from lib.book.chapter import Chapter

import numpy as np
import pandas as pd

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# Cover one word of "she was given ___ for the pain", and you can guess that it is a drug. Both papers use
# *word2vec*, which learns by playing that game. Words that fit the same gaps end up with similar vectors.
#
# For the word at place $t$, it takes the mean $m_t$ of the vectors $e$ of up to five words on each side. It
# then lowers a [loss](../book/notation.md#loss) that is small if $m_t$ matches the real word, and does not
# match a few words $j$ that are drawn at random:
#
# $$
# \begin{aligned}
# \text{loss}_t = &-\log \sigma(e'_t \cdot m_t) \\
# &- \sum_j \log \sigma(-e'_j \cdot m_t)
# \end{aligned}
# $$
#
# Each word has a second vector $e'$ for being guessed, which is thrown away afterwards. The function $\sigma$
# turns any number into a probability. The vectors never see a dev or test note.

# %%
chapter.source(fit_vectors, folded=True)

# %% [markdown]
# We measure how alike two vectors are by the *cosine* of the angle between them. It is 1 if they point the
# same way, 0 if they are at right angles, and −1 if they are opposite.
#
# On a small corpus, word2vec leaves all words pointing in much the same direction. What all words share can't
# help a model to tell them apart. So we *centre* the vectors, by subtracting their mean, and then give them
# all one length.

# %%
chapter.source(starting_vectors)

# %% [markdown]
# ## Experiment
#
# We take a word from the title of each common code, and look up the words whose vectors are nearest to it.

# %%
settings = chapter.settings("ontological")
preprocessor = preprocessor_for(chapter.corpus, settings)
raw = vectors_for(chapter.corpus, preprocessor, settings.vector_width, settings.vector_epochs)
centred = starting_vectors(raw, norm=1.0, centre=True)

# %% tags=["remove-input"]
common_titles = [
    chapter.corpus.system.title(code) for code, _ in chapter.corpus.training_counts.most_common(12)
]
longest = [max(preprocessor.tokenise(title).words, key=len, default="") for title in common_titles]
probes = [preprocessor.ids[word] for word in dict.fromkeys(longest) if word in preprocessor.ids]
neighbours = {
    preprocessor.words[word]: ", ".join(nearest_words(centred, preprocessor.words, word)) for word in probes
}
with chapter.quoting():
    chapter.table(
        pd.DataFrame(neighbours.items(), columns=["Word", "Nearest words"]),
        "Each word's nearest neighbours, after centring. Look for neighbours that are of the same kind, such as other "
        "illnesses, and yet mean something else.",
        chapter.corpus,
    )

# %% [markdown]
# ## Findings

# %% tags=["remove-input"]
chapter.say(
    f"In {chapter.notes}, each of {len(raw) - 2:,} words has a vector of {raw.shape[1]} numbers. As they come from "
    f"word2vec, two words drawn at random have a mean cosine of {mean_cosine(raw):.2f}. After centring it is "
    f"{mean_cosine(centred):.2f}. Only then does a high cosine mean that two words have something special in common."
)

# %% [markdown]
# ## Limits
#
# - Keeping the same company is not the same as meaning the same. The words for too much potassium and for too
#   little stand in the same sentences, so they are neighbours.
# - A word that occurs once gets a vector that is nearly random. It still tells that word from all others,
#   which is enough to match a note with a title.
# - word2vec runs on one thread, because with more the vectors differ from run to run.
# - The codes' titles are not part of the text that it sees. Using them is DiscNet's idea, and a model that
#   lacks that idea must not gain from it.
# - The published settings, which are the default on MIMIC, do not centre the vectors.
#
# ## Exercises
#
# **1.** A corpus has only the two words in the cell. What is the cosine of their vectors before centring, and
# what is it after?

# %% tags=["solution"]
pair = np.array([[10.0, 1.0], [10.0, -1.0]])


def cosine(first, second):
    return first @ second / np.linalg.norm(first) / np.linalg.norm(second)


# Your turn: before_and_after = ...
before_and_after = [cosine(*pair), cosine(*(pair - pair.mean(axis=0)))]

chapter.check(before_and_after, "26e1fe", "Give a list of two. To centre, subtract `pair.mean(axis=0)`.")

# %% [markdown] tags=["solution"]
# At first the two look almost the same, because the 10 that they share outweighs the 1 in which they differ.
# Centring takes the shared part away, and what is left is all difference.

# %% [markdown]
# **2.** In [a later chapter](06_label_attention.ipynb), a model picks a word out of a note by giving each
# token the weight $\exp(u \cdot e)$, divided by the sum over all tokens. Suppose that one of 500 tokens has a
# vector equal to $u$, and the others are at right angles to it. What weight does that token get if all
# vectors have length 1? And with length 5?

# %% tags=["solution"]
# Your turn: weights = ...
weights = [np.exp(length**2) / (np.exp(length**2) + 499) for length in (1, 5)]

chapter.check(weights, "42f47e", "Give a list of two. The dot product is the length squared, or else 0.")

# %% [markdown] tags=["solution"]
# With length 1, even a perfect match gets half a percent of the weight, and is lost among the 499 others.
# With length 5 it gets nearly all. That is why we start the vectors at length 5.

# %% [markdown]
# **3.** A model can only use a title whose words have vectors. The cell counts the known words in a dev note.
# Change it to count those in the titles of all codes, which `chapter.corpus.system.title` gives for each of
# `chapter.corpus.labels`.

# %% tags=["solution"]
# Your turn: text = chapter.corpus.split("dev")[0].text
text = " ".join(map(chapter.corpus.system.title, chapter.corpus.labels))

known = preprocessor.word_ids(preprocessor.tokenise(text).words) != UNKNOWN
print(f"{known.sum():,} of {len(known):,} words have a vector.")

# %% [markdown] tags=["solution"]
# Titles are written in a formal language that doctors seldom use, so on real notes some of their words have
# no vector, and are skipped. Simulated notes are partly worded from the titles, so there nearly all are
# known.
