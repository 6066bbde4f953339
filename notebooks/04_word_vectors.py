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
# Every neural model in this book starts from word vectors learned without any codes. With few coded
# notes, those vectors are most of what a model knows about language. **What do they know, and what has to
# be done to them first?**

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
# Both papers use word2vec's continuous bag of words (CBOW). It averages the vectors $w$ of the words
# round position $t$, and trains that average $c_t$ to pick the real word out from a few random ones:
#
# $$
# c_t = \operatorname{mean}_{0 < |j| \le 5} w_{t+j}, \qquad
# \ell_t = -\log \sigma(o_t \cdot c_t) - \sum_{n \in \text{random}} \log \sigma(-o_n \cdot c_t).
# $$
#
# Words that keep the same company end up close together. The vectors see training and background text
# only.

# %%
chapter.source(fit_vectors)

# %% [markdown]
# Before training, each vector is set to one length. The `small` and `sized` recipes also subtract the mean vector
# first.

# %%
chapter.source(starting_vectors)

# %% [markdown]
# ## Experiment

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
with chapter.quoting():
    chapter.table(
        pd.DataFrame(
            {
                "Word": [preprocessor.words[word] for word in probes],
                "Nearest words": [
                    ", ".join(nearest_words(centred, preprocessor.words, word)) for word in probes
                ],
            }
        ),
        f"Neighbours by cosine, after centring, of the longest word in each common code's title, in {chapter.notes}.",
    )

# %% [markdown]
# ## Reading

# %%
chapter.say(
    f"In {chapter.notes}, the vectors have {raw.shape[1]} dimensions and cover {len(raw) - 2:,} words. As trained, two random "
    f"words have a mean cosine of {mean_cosine(raw):.2f}; after centring it is {mean_cosine(centred):.2f}. "
    "Whatever all words have in common can't help attention to choose between them, and centring removes it."
)

# %% [markdown]
# ## Limits
#
# - Company is not meaning. *Hyperkalemia* and *hypokalemia* stand in the same sentences, so they are
#   neighbours.
# - A word that occurs once gets a vector that is nearly random. It still tells that word from all others,
#   which is enough to match a note with a title.
# - Training runs on one thread, because with more the vectors differ from run to run.
# - Code titles are not part of the training text. Using them is DiscNet's idea, and models that lack it
#   must not gain from it.
#
# ## Exercises
#
# **1.** What share of the code titles' words have a vector?

# %% tags=["solution"]
every_title = " ".join(map(chapter.corpus.system.title, chapter.corpus.labels))
known = preprocessor.word_ids(preprocessor.tokenise(every_title).words) != UNKNOWN
print(f"{known.sum():,} of {len(known):,} words")

# %% [markdown]
# **2.** A note has 500 tokens. One has a vector equal to the query, and the others are at right angles to
# it. What attention does that token get if vectors have length 1, and if they have length 5?

# %% tags=["solution"]
for norm in (1, 5):
    print(f"length {norm}: {np.exp(norm**2) / (np.exp(norm**2) + 499):.3f}")

# %% [markdown]
# **3.** What share of the variance lies along the first principal direction, before and after centring?

# %% tags=["solution"]
for name, vectors in {"as trained": starting_vectors(raw, 1.0, centre=False), "centred": centred}.items():
    energy = np.linalg.svd(vectors, compute_uv=False) ** 2
    print(f"{name}: {energy[0] / max(energy.sum(), 1e-12):.1%}")
