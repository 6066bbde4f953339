# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What it costs
#
# DiscNet's authors report 36 to 48 hours on a GPU for one run, and a study is hundreds of runs. **Where
# does the time go, and how much of it is needed?** Every figure on this page is a stored measurement,
# whatever corpus the book was built on.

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
import re

from lib import plots
from lib.bench import stored
from lib.book.chapter import Chapter
from lib.nn.kernels.attention import BLOCK_SCORES
from lib.training.sampling import LabelSampler

import numpy as np
import pandas as pd

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# ### Savings that give the same numbers
#
# These are in `lib/nn/kernels`. Each stands in for a plain function, so a model's file does not show it.
#
# 1. **Attention in blocks.** The plain form writes a notes × codes × tokens tensor to memory several
# times a step. Ours works through one note and one block of codes at a time, small enough to stay in the
# cache. For long notes it works the weights out again in the backward pass, and for short ones it keeps them.
# On a GPU, PyTorch's fused kernel does the same.
# 2. **Convolutions through the Fourier transform.** A filter that is ten tokens wide takes ten multiplications
# for each token. Over a block of 32 tokens, its frequencies take about two.
# 3. **A GRU with its gradient written out.** On a CPU, PyTorch's packed GRU spends most of a step in its
# backward pass. Ours runs both directions together and leaves three operations in the backward loop. On a
# GPU it is cuDNN's.
# 4. **Label vectors once.** They don't depend on the note, so prediction computes them once for all
# notes.
#
# ### Savings that change a step
#
# On long notes a processor is already near its limit, so the only way to go much faster is to do less
# arithmetic. Each of these is a setting, and the `paper` recipe leaves all three off. Stored scores always cover
# all codes, in float32.
#
# 1. **Sampled gradients**, with `sampled_gradients`. Every code is scored, and the loss is exact. But a model
# soon knows that nearly all codes are absent from a note, and their gradients are then tiny. So the backward
# pass of attention draws codes by the size of their gradient, and skips the rest.
# 2. **Sampled labels**, with `sampled_labels`. A step scores only some of the codes.
# 3. **bfloat16** for matrix products, with `precision=bfloat16`, on hardware that has it. Weights, the
# GRU's recurrence and the loss stay in float32. It is never the default.
#
# Both kinds of sample are right on average, because whatever is drawn with chance $p$ is weighted by $1/p$.
# A step with sampled labels scores the batch's gold codes and its notes' hardest wrong codes for certain, and
# each other code by chance. Its expected loss is the full one:
#
# $$
# \mathbb{E}\Big[\frac{1}{L} \sum_{l \in \text{sample}} \frac{\ell_l}{p_l}\Big] = \frac{1}{L} \sum_l \ell_l .
# $$

# %%
chapter.source(LabelSampler.draw)

# %% [markdown]
# ### The benchmark
#
# `icdbook bench` runs each side of each case in its own process, in turn, with the same threads and with
# huge pages on (`THP_MEM_ALLOC_ENABLE=1`). CAML's baseline is LibMultiLabel 0.10's network. The other two
# models have no installable peer, so their baseline is the model's own file in plain float32 PyTorch, with
# the kernels of `lib/nn/kernels` switched off: the whole attention matrix, packed RNNs and PyTorch's default
# Adam. Tests show that both forms have the loss and gradients of the papers' equations.
#
# How fast a processor is depends much on its *instructions*. Most laptops have AVX2, which works on eight numbers
# at once. Many servers have AVX-512, which works on sixteen, and some of those also have bfloat16. We give AVX2
# first. `icdbook bench --avx2` holds both sides to it, through the environment variables of oneDNN, ATen, MKL and
# OpenBLAS.
#
# A timed step includes collating the batch and the optimiser, at the `paper` recipe's sizes. *MIMIC
# shape* is simulated notes with 8,929 labels on MIMIC-III's frequency curve and a table of 51,917 words,
# in four length-sorted batches at evenly spaced quantiles of its note lengths. *CodiEsp* is four such
# batches of CodiEsp-D. Sampled gradients draw about 256 codes a note, and sampled labels about 1,024 a step. After one warm-up step, whole passes are
# timed for at least six seconds. Memory is the whole process's peak, libraries included.
#
# Two cases are of another kind. `tfidf` is timed against Omikuji 0.5.2 with Bonsai's settings, on the same
# features of all of MEDLINE, and only our time includes choosing a penalty on dev. The other case stands for a
# classroom's shared server: beside one busy process, training on all threads is timed against training on one.
#
# ## Experiment

# %% tags=["remove-input"]
bench = stored.benchmark()
device = bench["device"].iloc[0]
avx2, avx512 = (bench[bench["instructions"] == name].set_index("case") for name in ("AVX2", "AVX512"))
training = avx2[avx2.index.str.contains("training.*MIMIC shape")]
chapter.figure(
    plots.speed_ratios(
        training.rename(index=lambda case: re.sub(r" training|, float32, MIMIC shape", "", case))
    ),
    f"Stored benchmark: training at MIMIC's shape, with AVX2 and float32, on {device}. "
    "A bar with only a model's name has the exact gradient.",
    alt="Bars of training speed over the baseline's for three models, each with a tick at its target.",
)
linear = avx2.loc["tfidf training, MEDLINE"]
chapter.table(
    stored.readable(avx2[~avx2.index.str.contains("growth")]),
    f"Stored benchmark with AVX2, on {device}. Ratios are ours over the baseline's. On MEDLINE's dev split, tfidf has "
    f"a MAP of {linear['dev_map']:.3f} and Omikuji {linear['baseline_dev_map']:.3f}.",
)
chapter.table(stored.readable(avx512), "Stored benchmark with AVX-512, on the same machine.")

# %% [markdown]
# ### Memory grows with tokens plus labels
#
# Here both sides are ours, with batches of four. Tokens and labels each grow fourfold, so their product
# grows sixteenfold.

# %% tags=["remove-input"]
growth = avx2[avx2.index.str.contains("growth")]
chapter.table(
    pd.DataFrame(
        {
            "Model": growth.index.str.partition(" ").get_level_values(0),
            "MB at 1,125 tokens, 6,500 labels": growth["baseline_megabytes"].round().astype(int).to_numpy(),
            "MB at 4,500 tokens, 26,000 labels": growth["megabytes"].round().astype(int).to_numpy(),
            "Ratio": growth["memory_ratio"].to_numpy(),
        }
    ),
    "Stored peak memory of training, with AVX2 and float32, on random words and labels.",
)

# %% [markdown]
# ### Do sampled gradients cost accuracy?
#
# `icdbook study codiesp-d --table gradients --seeds 3 --set patience=3` trains each model with all 1,767 codes
# scored, once with the exact gradient and once with 64 codes drawn for each note. The aim is to stay within 0.005
# of dev MAP.

# %% tags=["remove-input"]
chapter.table(
    stored.gradients(),
    "Stored study on CodiEsp-D: dev MAP under the sized recipe, as means of three seeds. Low and High are the ends of "
    "the difference's 95% interval over notes and seeds.",
)

# %% [markdown]
# Each mean is within the aim. But the intervals are wider than 0.005, so three seeds on 250 dev notes can't rule
# out a loss of that size. On MEDLINE, whose dev split is four times as large, one seed of `caml` under the default
# recipe had 0.515 with sampled gradients and 0.512 with exact ones after ten epochs.
#
# ### Do sampled labels cost accuracy?
#
# `icdbook study CORPUS --table sampling --seeds 3` trains each model with all labels and with samples of
# them. The `small` and `sized` recipes sample 768. *Equal MAP* is the best dev MAP that a model's weakest variant reached
# with the same seed. The aim is to stay within 0.01 of exact training. Rows that we did not run are left out.

# %% tags=["remove-input"]
sampling = stored.sampling()
for name, rows in sampling.items():
    chapter.table(
        rows,
        f"Stored study on {name}: dev split, small recipe with every model at the usual trial's rates and no leak, means of three seeds, one thread with AVX-512.",
    )

# %% [markdown]
# ### Training on a large corpus
#
# These are the default recipe on all of MEDLINE, with one seed, on one core of an AMD EPYC with AVX2 and float32.
# The minutes count from reading the corpus, and include fitting the word vectors and scoring dev after each epoch.
# For comparison, `tfidf` has a dev MAP of 0.526.
#
# | Model | Aim for dev MAP | Minutes to reach it | Best dev MAP | Minutes in all |
# |---|---|---|---|---|
# | `caml` | 0.49 | 1.7 | 0.515 | 3.8, when it stopped by itself |
# | `ontological` | 0.49 | 2.6 | 0.539 | 7.3, when we stopped it, still rising |
# | `discnet-re` | 0.54 | 7.9 | 0.553 | 14.6, when we stopped it, level |
#
# The papers' networks learn here without our shortcuts too, but more slowly. With `shortcut`, `identity_start` and
# `leak` off, and in bfloat16, `discnet-re` reached 0.534 in eight epochs, and `caml` 0.408 and `ontological` 0.391 in
# six. All three were still rising. Without shortcuts, at a higher rate, `caml` levels off near 0.42, and doubling its
# width does not help.
#
# ### A MIMIC-III run, projected

# %% tags=["remove-input"]
chapter.table(
    stored.projected_hours(training),
    f"Stored speeds, projected and not measured: hours for 47,719 notes, with AVX2 on {device}. "
    "DiscNet's released logs show about 25 epochs. Dev scoring and preprocessing come on top.",
)

# %% [markdown]
# ## Reading

# %% tags=["remove-input"]
missed = stored.missed_targets(bench)
change = pd.concat(sampling.values())["MAP less exact"]
beyond = "; ".join(f"{name}, by {-loss:.3f}" for name, loss in change[change < -0.01].items())
chapter.say(
    "With AVX-512, a target counts as met if either precision meets it. "
    + ("Missed: " + "; ".join(missed) + ". " if missed else "Every target for speed and memory is met. ")
    + f"Of {(change != 0).sum()} sampled variants, {(change < -0.01).sum()} lose more than 0.01 of dev MAP"
    + (f" ({beyond}): with more labels, sample more." if beyond else ".")
)

# %% [markdown]
# With AVX2, the targets for scoring all codes are met only with sampled gradients. For the exact gradient,
# attention on long notes takes seven matrix products where the plain form takes six, and the processor already runs
# them near its limit. What we save there is memory traffic, so the wider the model, the less there is to gain, and
# Ontological Attention gains least. With sampled labels, much of a step is the encoder: the convolutions for
# Ontological Attention, and the GRU's loop over tokens for DiscNet.
#
# ## Limits
#
# - **The GPU path is unmeasured.** It is written and has parity tests, but they have not run on a GPU,
#   and no figure here comes from one.
# - Each case was timed once, on a shared virtual machine. A ratio can differ by a third between repeats.
# - The sampling study shared the machine with other work, so its seconds are rough. On corpora this small,
#   768 codes are a large share of all, and sampling saves far less than at MIMIC's shape.
# - The tokeniser gains by splitting each distinct run of characters once. It is timed from a cold cache, on
#   2,000 simulated notes and on all of CodiEsp's text, and gains more on the repetitive simulated notes.
# - On CodiEsp, notes and label sets are small, and the libraries themselves are much of the memory on
#   both sides.
# - `tfidf` keeps a coefficient for every word and code, so it takes more memory than Omikuji.
# - The metric report is compared with scikit-learn computing only five of its figures.
#
# ## Exercises
#
# **1.** How many codes go in one block of attention for a note of 4,000 tokens, and how large is the
# block in float32?

# %% tags=["solution"]
print(f"about {BLOCK_SCORES // 4000} codes, {4 * BLOCK_SCORES / 1e6:.0f} MB")

# %% [markdown]
# **2.** Check by simulation that weighting by $1/p$ is unbiased, and that leaving it out is not.

# %% tags=["solution"]
generator = np.random.default_rng(0)
losses, chances = generator.exponential(size=1000), np.where(np.arange(1000) < 50, 1, 0.1)
losses[:50] *= 20
drawn = generator.random((2000, 1000)) < chances
weighted, unweighted = (drawn @ (losses / chances)).mean() / 1000, (drawn @ losses / drawn.sum(axis=1)).mean()
print(f"full {losses.mean():.2f}, weighted {weighted:.2f}, unweighted {unweighted:.2f}")

# %% [markdown]
# **3.** Attention takes seven products of 2 × codes × tokens × width operations a note. How many is that
# for an epoch of Ontological Attention on MIMIC-III, with 10,275 heads of width 256 and 1,500 tokens a
# note?

# %% tags=["solution"]
print(f"{7 * 2 * 10_275 * 1500 * 256 * 47_719:.1e}")
