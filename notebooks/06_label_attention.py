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
# A note runs to thousands of words, and each of its codes rests on a few of them. Nearly every neural
# coder since CAML {cite:p}`mullenbach2018` deals with that in one way: each code searches the note for
# itself. **How does that work, and what does it have to beat?**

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
from lib.analysis.examples import surest_code, typical_note
from lib.book.chapter import Chapter
from lib.models.caml import Caml
from lib.nn.attention import attend, attention_weights, weighted_mean
from lib.recipes import SMALL, TRIALS, settings_for

import numpy as np
import pandas as pd
import torch

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# ### Two baselines
#
# `frequency` ignores the note and ranks codes by how common they are. `tfidf` is a ridge regression on
# word counts, with its penalty chosen on dev. Above 3,000 training notes it saves time by ignoring which
# notes share a rare word while it solves; `lib/coders/ridge.py` explains how. A neural model that can't beat both has learned nothing
# worth studying.
#
# ### Label attention
#
# An encoder turns token $t$ into a state $h_t$. In CAML it is one convolution and a tanh. Each code $l$
# has a query $u_l$, an output weight $\beta_l$ and a bias $b_l$:
#
# $$
# \alpha_{lt} = \frac{\exp(u_l \cdot h_t)}{\sum_s \exp(u_l \cdot h_s)}, \qquad
# v_l = \sum_t \alpha_{lt} h_t, \qquad
# \hat y_l = \sigma(\beta_l \cdot v_l + b_l).
# $$

# %%
chapter.source(attention_weights, weighted_mean)

# %% [markdown]
# Every model in the book calls these through one function, `attend`. It masks padding, which the released
# CAML, MultiResCNN and LAAT do not, so a note scores the same in any batch. The line `@faster` swaps in a
# form that gives the same numbers in less time and memory ([what it costs](18_cost.ipynb) shows how). If you
# edit the plain function, your version runs instead.
#
# With that, the whole of CAML is three lines. `codes.of` takes the rows of the codes that are being scored,
# and `self.pool` calls `attend`.

# %%
chapter.source(Caml.build, Caml.forward)

# %% [markdown]
# ### One attention by hand
#
# Take three tokens with states $(1, 0)$, $(0, 1)$ and $(1, 1)$, and the query $u = (\ln 2, \ln 3)$. The
# scores are $\ln 2$, $\ln 3$ and $\ln 6$, so the weights are $2/11$, $3/11$ and $6/11$, and
# $v = (8/11, 9/11)$. A fourth token, which is padding, must make no difference.

# %%
states = torch.tensor([[[1.0, 0], [0, 1], [1, 1], [99, 99]]])  # One note of four tokens.
query = torch.tensor([[2.0, 3.0]]).log()
print("11 α =", (11 * attention_weights(query, states, lengths=np.array([3]))).numpy().round(3))
print("11 v =", (11 * attend(query, states, lengths=np.array([3]))).numpy().round(3))

# %% [markdown]
# ### Three recipes
#
# A *recipe* is a set of training settings. The `paper` recipe has the published ones, and is the default on
# MIMIC. They were chosen for 47,719 notes, and on a few hundred they leave a model near `frequency`. So the
# `small` recipe gives every model the same help, and adds no paper's idea to a model that lacks it. The stored
# study uses it.
# These are all its departures, chosen on the dev splits of CodiEsp-D and the simulator:
#
# | Departure | Settings | Why |
# |---|---|---|
# | The encoder's input is added to its output | `shortcut` | Attention can find a word from the first step, before the encoder has learned anything. A title's encoder adds the title's mean word vector. |
# | Layers start by changing little | `identity_start` | Projections start as the identity, encoders at a tenth of the usual size, and a LayerNorm that makes code vectors at a gain of 0.3. |
# | Word vectors are centred, longer, trained for longer, and kept for rare words | `centre_vectors`, `vector_norm`, `vector_epochs`, `min_documents`, `freeze_vectors` | A dot product between short vectors can't pick one token out of hundreds. |
# | Each bias starts at its code's log-odds | `bias` | No steps are spent on learning that most codes are absent. DiscNet as described has no bias, and gains one. |
# | A high, constant rate for tables and a tenth of it for shared layers | `learning_rate`, `shared_rate`, `schedule` | A rare code's row gets few updates. At that rate a GRU swamps the shortcut and learns nothing. |
# | Narrower models, and a sample of the codes at each step | `width`, `vector_width`, `sampled_labels` | Speed. Models that join several views have narrower views, for about the same total. |
# | One batch size and stopping rule | `batch_size`, `epochs`, `patience`, `stop_on` | MAP needs no threshold, and is steadier than F1 on a small dev split. |
# | DiscNet's output ReLU leaks | `leak` | At these rates it can die in every unit before attention has found a word. A run then stalls at about half its score. |
# | τ and λ follow the size of the corpus | `scale_to_corpus` | See [Reconciled Embedding](09_reconciled_embedding.ipynb). |

# %% tags=["remove-input"]
papers = {model: settings_for(model, "paper") for model in ("caml", "ontological", "discnet-re")}
small = SMALL | TRIALS["usual"]
values = {
    f"paper: {model}": [str(getattr(settings, name)) for name in small] for model, settings in papers.items()
}
chapter.table(
    pd.DataFrame({"Setting": list(small), "small": list(map(str, small.values())), **values}),
    "The small recipe's values beside the published ones. Each model's rates and dropout are the best of its four trials, in the benchmark chapter.",
)

# %% [markdown]
# What suits 500 notes does not suit 10,000. Each step adds some noise to the weights, and with twenty times as
# many steps in an epoch, the small recipe's high rate adds more than the data can correct. So the default on
# every corpus but MIMIC is `sized`, which starts from `small` and follows the number of training notes, $n$:
#
# | Change | Settings | Why |
# |---|---|---|
# | Above 500 notes, the rate is multiplied by $\sqrt{500 / n}$ | `learning_rate` | Noise grows with the root of the number of steps, so this holds an epoch's noise level. |
# | The weights that are scored and kept are an average over the last two epochs or so | `averaging` | The average has less noise than any one step's weights. |
# | Up to 100 epochs, and a wait of $3000 / n$ of them, from 3 to 10 | `epochs`, `patience` | Training should end because dev MAP has stopped rising, and not because of a cap or a slow start. |
# | Only about 64 of a note's codes send their gradient through attention | `sampled_gradients` | Speed. [What it costs](18_cost.ipynb) explains it, and checks that the scores hold. |
# | From 5,000 notes, batches of 32, and no word that only one text has | `batch_size`, `min_documents` | Speed. |
#
# The rule for the rate was chosen on MEDLINE's dev split. To train a paper's network without our shortcuts, add
# `--set shortcut=false --set identity_start=false`, and for DiscNet `--set leak=0`. On a few hundred notes it
# then learns little, but [on MEDLINE it does learn](18_cost.ipynb).
#
# ## Experiment

# %%
runs = {"Frequency": chapter.run("frequency"), "TF-IDF": chapter.run("tfidf"), "CAML": chapter.run("caml")}
chapter.results(runs)

# %% tags=["remove-input"]
chapter.learning_curves(runs)
note = typical_note(chapter.corpus, "dev")
with chapter.quoting():
    code = surest_code(runs["CAML"], note)
    spans, weights = runs["CAML"].coder.explain(note.text, [code])
    chapter.note(
        note.text,
        f"CAML's attention for {code} ({chapter.corpus.system.title(code)}), its best-scored gold code in the "
        "dev note of median length.",
        spans,
        attention=weights[0, 0],
    )

# %% [markdown]
# ## Reading

# %% tags=["remove-input"]
scores = {name: run.metrics["dev"]["map"] for name, run in runs.items()}
chapter.say(
    f"On {chapter.notes}, knowing only how common each code is gives a dev MAP of {scores['Frequency']:.3f}. Counting words gives "
    f"{scores['TF-IDF']:.3f}, and CAML {scores['CAML']:.3f}. Unlike a count of words, CAML's convolution sees "
    "each word with its neighbours, so it can tell a diagnosis from its denial."
)

# %% [markdown]
# ## Limits
#
# - The shaded token stands for a window of words round it, because that is what its state has seen.
# - Scores under the `small` and `sized` recipes compare mechanisms with one another. They are not the papers' models
#   to the letter.
# - The papers compare with nine more systems. They are described in [the other baselines](baselines.md).
#
# ## Exercises
#
# **1.** In the worked example, what happens to $v$ as the query grows longer? And when it is zero?

# %% tags=["solution"]
for scale in (0, 1, 10):
    print(scale, attend(scale * query, states, np.array([3])).numpy().round(3))
print("It moves from the mean of the states to the one best state.")

# %% [markdown]
# **2.** Count the padding as a real token. What does the code read then?

# %% tags=["solution"]
print(attend(query, states, np.array([4])).numpy())

# %% [markdown]
# **3.** How many bytes would all the attention weights take, in float32, for 16 notes of 2,500 tokens and
# 8,929 codes?

# %% tags=["solution"]
print(f"{16 * 2500 * 8929 * 4 / 1e9:.2f} GB, and their gradients as much again")

# %% [markdown]
# **4.** Change a setting. Give CAML a convolution one word wide, so that it sees no neighbours.
# `chapter.practice` trains in seconds on a small simulated corpus.

# %% tags=["solution"]
for width in (1, 10):
    print(f"{width} wide: dev MAP {chapter.practice('caml', kernels=width).metrics['dev']['map']:.3f}")

# %% [markdown]
# **5.** Change the code. Write a subclass of `Caml` whose `pool` gives every token the same weight, and train
# it. [Add your own model](reference/own-model.md) has an example to start from.


# %% tags=["solution"]
class NoAttention(Caml):
    def pool(self, queries, states, lengths):
        return attend(0 * queries, states, lengths)  # A query of zero scores all tokens alike.


for name, model in {"attention": "caml", "plain mean": NoAttention}.items():
    print(f"{name}: dev MAP {chapter.practice(model).metrics['dev']['map']:.3f}")
print("In a plain mean, the few words that justify a code are drowned by all the others.")
