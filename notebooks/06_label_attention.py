# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Baselines and label attention
#
# A note can run to thousands of words, and each of its codes rests on just a few of them. If a model first
# squeezed the whole note into one summary, those few words would be lost.
#
# Nearly every network since CAML, by [Mullenbach et al. (2018)](https://aclanthology.org/N18-1100/), avoids
# that in the same way: each code searches the note for itself. This is called [label
# attention](../book/notation.md#label-attention), because a code that a model can give is also known as a
# *label*. Both of our papers build on it. **How does it work, and what does it have to beat?**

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
from lib.analysis.examples import surest_code, typical_note
from lib.book.chapter import Chapter
from lib.models.caml import Caml
from lib.nn.attention import attend, attention_weights, dot, weighted_mean

import numpy as np
import torch

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# ### Two baselines
#
# A score means little on its own, so we set it beside those of simple models, called
# [baselines](../book/notation.md#baseline). The model `frequency` ignores the note, and always ranks the
# commonest codes first. The model `tfidf` counts the note's words, weights them by
# [TF-IDF](../book/notation.md#tf-idf), and learns how much each word speaks for each code. A network that
# can't beat both has learned nothing worth studying.
#
# ### Label attention, in three steps
#
# First, an [encoder](../book/notation.md#encoder) turns each [token](../book/notation.md#token) $t$, which is
# roughly a word, into a vector $h_t$, called its *state*, which describes the token in its context. CAML's
# encoder is a [convolution](../book/notation.md#convolution): it looks at ten [word
# vectors](../book/notation.md#word-vector) at a time.
#
# Second, each code $l$ has a learned vector $u_l$, its *query*, which describes what it is looking for. The
# better a state matches the query, the more *attention* $\alpha_{lt}$ that token gets. These attention
# weights are positive and add up to 1, and this way of making them is called a *softmax*:
#
# $$
# \alpha_{lt} = \frac{\exp(u_l \cdot h_t)}{\sum_s \exp(u_l \cdot h_s)}
# $$
#
# The code then takes the weighted mean of the states. This vector $v_l$ is what the code has found in the
# note:
#
# $$
# v_l = \sum_t \alpha_{lt} h_t
# $$

# %%
chapter.source(attention_weights, weighted_mean)

# %% [markdown]
# Third, the code judges what it has found, with a learned *output weight* $\beta_l$ and a *bias* $b_l$. The
# function $\sigma$ turns the result into a probability:
#
# $$
# \hat y_l = \sigma(\beta_l \cdot v_l + b_l)
# $$
#
# Here is CAML's own code. `build` makes what is learned, and `forward` has one line for each step. The
# comments give shapes, for $B$ notes of $N$ tokens, $L$ codes and vectors of $d$ numbers. `codes.of` takes
# the rows of the codes that are being scored.

# %%
chapter.source(Caml.build, Caml.forward)
chapter.file(Caml)

# %% [markdown]
# ### One attention by hand
#
# Take three tokens with the states $(1, 0)$, $(0, 1)$ and $(1, 1)$, and the query $u = (\ln 2, \ln 3)$. The
# dot products are $\ln 2$, $\ln 3$ and $\ln 6$. So the weights are $2/11$, $3/11$ and $6/11$, and the
# weighted mean is $v = (8/11, 9/11)$.
#
# Notes are handled several at a time, and the shorter ones are filled up with *padding*. Here a fourth token
# stands for that, and must make no difference.

# %%
states = torch.tensor([[[1.0, 0], [0, 1], [1, 1], [99, 99]]])  # One note of four tokens.
query = torch.tensor([[2.0, 3.0]]).log()
print("11 α =", (11 * attention_weights(query, states, lengths=np.array([3]))).numpy().round(3))
print("11 v =", (11 * attend(query, states, lengths=np.array([3]))).numpy().round(3))

# %% [markdown]
# ### Training
#
# The queries, and all the other numbers that are learned, start at random. Training shows the model a few
# notes, measures its error by a [loss](../book/notation.md#loss), and nudges each of those numbers to make
# that smaller. One pass over all the training notes is an [epoch](../book/notation.md#epoch). After each we
# score the [dev](../book/notation.md#split) notes, which are kept out of training, against the [gold
# codes](../book/notation.md#gold-code) that their coders gave. At the end we keep the model of the best
# epoch.
#
# How large the nudges are, how wide the vectors are and when to stop are all *settings*, and a set of them is
# a [recipe](../book/notation.md#recipe). The papers' recipes were made for 47,719 notes, and on a few hundred
# they learn almost nothing. So our default recipe gives every model the same help, such as a *shortcut* that
# adds each word's vector to its state. [The page on recipes](../book/reference/recipes.md) lists all of that
# help.
#
# ## Experiment

# %%
runs = {"Frequency": chapter.run("frequency"), "TF-IDF": chapter.run("tfidf"), "CAML": chapter.run("caml")}
chapter.results(runs)

# %% tags=["remove-input"]
chapter.learning_curves(runs, "The two baselines have no epochs, so they are level.")
note = typical_note(chapter.corpus, "dev")
with chapter.quoting():
    code = surest_code(runs["CAML"], note)
    spans, weights = runs["CAML"].coder.explain(note.text, [code])
    chapter.note(
        note.text,
        f"Where CAML looks for the code {code} ({chapter.corpus.system.title(code)}). See whether the shaded words "
        "would convince you. This is the gold code that it is surest of, in a dev note of middling length.",
        spans,
        attention=weights[0, 0],
    )

# %% [markdown]
# ## Findings

# %% tags=["remove-input"]
scores = {name: run.metrics["dev"]["map"] for name, run in runs.items()}
chapter.say(
    f"On {chapter.notes}, knowing only how common each code is gives a dev [MAP](../book/notation.md#map) of "
    f"{scores['Frequency']:.3f}. Counting words gives {scores['TF-IDF']:.3f}, and CAML {scores['CAML']:.3f}."
)

# %% [markdown]
# CAML can do two things that counting can't. It sees each word with its neighbours, so it can learn to tell
# *pneumonia* from *no pneumonia*. And its attention shows where it looked.
#
# ## Limits
#
# - A shaded token stands for the ten words round it, because that is what its state has seen.
# - With our recipe this is not the published CAML to the letter. Its score is for comparing it with our other
#   models.
# - Every model here ignores padding, so a note scores the same whichever notes are beside it. The released
#   code of CAML and of several later models does not.
# - The line `@faster` in the source swaps in a form that gives the same numbers [in less
#   time](18_cost.ipynb). If you edit the plain function, your version runs instead.
# - The papers compare with nine more networks, which [have their own page](../book/baselines.md).
#
# ## Exercises
#
# **1.** In the worked example, what does $v$ become if the query is zero? Work it out, and give a list of two
# numbers.

# %% tags=["solution"]
# Your turn: found = ...
found = attend(0 * query, states, lengths=np.array([3]))[0, 0]

chapter.check(found, "bf3ada", "All three dot products are then the same. What are the weights?")

# %% [markdown] tags=["solution"]
# Every token gets a third of the weight, so $v$ is the plain mean of the states. A query of zero looks at
# everything alike. The longer a query grows, the more weight goes to the single best token.

# %% [markdown]
# **2.** Go back to the real query, but count the padding as a fourth token. What is $v$ then?

# %% tags=["solution"]
# Your turn: found = ...
found = attend(query, states, lengths=np.array([4]))[0, 0]

chapter.check(found, "94b9a9", "Call `attend` as the worked example does, with another length.")

# %% [markdown] tags=["solution"]
# The padding matches the query far better than any word, so it takes all the weight, and the code learns
# nothing of the note. That is why `attend` is told each note's length.

# %% [markdown]
# **3.** There is one attention weight for every note, code and token, and each takes four bytes. How many
# gigabytes is that for 16 notes of 2,500 tokens and 8,929 codes?

# %% tags=["solution"]
# Your turn: gigabytes = ...
gigabytes = 16 * 8929 * 2500 * 4 / 1e9

chapter.check(gigabytes, "b8b621", "Multiply all four numbers. A gigabyte is 1e9 bytes.")

# %% [markdown] tags=["solution"]
# That is for a single step of training, which needs as much again to work out its nudges. Moving so much
# memory is what makes label attention slow, and [the chapter on cost](18_cost.ipynb) shows how we avoid it.

# %% [markdown]
# **4.** Change the model. The cell has a copy of CAML's `forward`, and trains it in seconds on 300 simulated
# notes. Edit it so that each code gives every token the same weight. Will the score rise or fall?


# %% tags=["solution"]
class MyCaml(Caml):
    def forward(self, notes, codes):
        states = self.read(notes)  # h: (B, N, d)
        # Your turn: pooled = self.pool(codes.of(self.queries), states, notes.lengths)
        pooled = self.pool(0 * codes.of(self.queries), states, notes.lengths)
        return dot(pooled, codes.of(self.weights)) + codes.of(self.bias)  # β · v + b: (B, L)


chapter.practice_results({"CAML": chapter.practice("caml"), "Yours": chapter.practice(MyCaml)})

# %% [markdown] tags=["solution"]
# By the first exercise, a query of zero gives the plain mean of the states. The score falls, because the few
# words that justify a code are drowned by all the others. The gap between the two lines is what attention is
# worth here.
