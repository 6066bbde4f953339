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
# DiscNet's authors report 36 to 48 hours on a graphics card to train one model, and a fair study needs
# hundreds of models. If that were the price, few people could check a result. We wanted every run in this
# book to fit on a laptop. **Where does the time go, and how much of it is needed?**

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
# A step of training has two halves. The *forward pass* works out the scores and the
# [loss](../book/notation.md#loss). The *backward pass* works out the
# [gradient](../book/notation.md#gradient), which says how each weight should change.
#
# Most of both goes to [label attention](06_label_attention.ipynb), because it compares every code with every
# token. With 9,000 codes and 1,500 tokens, that is over 13 million comparisons for a single note. We save
# time in two ways: by doing the same arithmetic more cleverly, and by doing less of it.
#
# ### Savings that give the same numbers
#
# These are in `lib/nn/kernels`. Each stands in for a plain function, so a model's file does not show it.
#
# - **Attention in blocks.** Written plainly, attention puts all those millions of weights into memory and
#   fetches them back several times. We work through one block of codes at a time, small enough to stay in the
#   processor's own fast memory. On a graphics card, PyTorch has a routine that does the same.
# - **Convolutions by frequency.** A [convolution](../book/notation.md#convolution) that sees ten tokens takes
#   ten multiplications for each. After a Fourier transform, which rewrites a block of 32 tokens as a sum of
#   waves, it takes about two.
# - **A faster BiGRU.** On a processor, PyTorch's [BiGRU](../book/notation.md#bigru) spends most of a step in
#   its backward pass. We wrote that pass out ourselves, with three operations for each token.
# - **The codes' vectors only once.** They do not depend on the note, so in prediction we work them out once
#   for all notes.
#
# ### Savings that do less
#
# On long notes a processor is already near its limit, so the only way to go much faster is to skip some work.
# Each of these is a setting, and the [recipe](../book/notation.md#recipe) `paper` leaves all three off. They
# change only training: every score that we report covers all codes, at full precision.
#
# - **Sampled gradients** (`sampled_gradients`). A model soon knows that nearly all codes are absent from a
#   note, and their gradients are then tiny. So the backward pass draws a few codes by the size of their
#   gradient, and skips the rest.
# - **Sampled labels** (`sampled_labels`). A step scores only some of the codes: those that its notes have,
#   those that were most nearly given by mistake, and a random draw of the others.
# - **Shorter numbers** (`precision=bfloat16`). The usual number, *float32*, has about seven digits, and
#   *bfloat16* has two or three. Some hardware multiplies those much faster. It is never the default.
#
# Skipping at random need not mislead. If a code is drawn one time in ten, we count it ten times when it is
# drawn, and on average nothing has changed. In general, a code that is drawn with chance $p_l$ is weighted by
# $1/p_l$:
#
# $$
# \sum_{l \text{ drawn}} \frac{\text{loss}_l}{p_l} \approx \sum_l \text{loss}_l
# $$

# %%
chapter.source(LabelSampler.draw, folded=True)

# %% [markdown]
# ### How we measure
#
# A time alone depends on the machine, so `icdbook bench` times our code and a *peer* side by side, and we
# report the ratio. CAML's peer is the library LibMultiLabel 0.10. The other two models have no published code
# that can be installed, so their peer is our own model file in plain PyTorch, with every saving switched off.
# Tests show that both forms compute the papers' equations.
#
# A processor's speed depends much on its *instructions*. Most laptops have AVX2, which works on eight numbers
# at once. Many servers have AVX-512, which works on sixteen. We give AVX2 first, and `icdbook bench --avx2`
# holds both sides to it.
#
# The main case, *MIMIC shape*, is simulated notes with MIMIC-III's lengths, its 8,929 codes and its 51,917
# words, at the papers' own model sizes. The limits at the end of this page have the rest of the method.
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
    f"Training at MIMIC's shape, with AVX2 and float32, on {device}. A bar with only a model's name skips nothing. "
    "Look at which bars reach their target.",
    alt="Bars of training speed over the peer's for three models, each with a tick at its target.",
    source="simulated notes",
)
for name, cases in {"AVX2": avx2[~avx2.index.str.contains("growth")], "AVX-512": avx512}.items():
    is_real = cases.index.str.contains("CodiEsp|MEDLINE")
    for rows, source in ((cases[~is_real], "simulated notes"), (cases[is_real], "CodiEsp and MEDLINE")):
        if len(rows):
            chapter.table(
                stored.readable(rows),
                f"With {name}. Speed and Memory are ours over the peer's, so more speed and less memory are better.",
                source,
            )
linear = avx2.loc["tfidf training, MEDLINE"]
chapter.say(
    f"The peer of `tfidf` is Omikuji, a fast tool for many labels. On MEDLINE's dev split `tfidf` has a MAP of "
    f"{linear['dev_map']:.3f} and Omikuji {linear['baseline_dev_map']:.3f}, so the speed is not bought with accuracy."
)

# %% [markdown]
# ### Memory
#
# Written plainly, attention needs memory for tokens times codes. So with four times the tokens and four times
# the codes, it would need sixteen times as much. Ours should need far less.

# %% tags=["remove-input"]
growth = avx2[avx2.index.str.contains("growth")]
chapter.table(
    pd.DataFrame(
        {
            "Model": growth.index.str.partition(" ").get_level_values(0),
            "MB at 1,125 tokens, 6,500 codes": growth["baseline_megabytes"].round().astype(int).to_numpy(),
            "MB at 4,500 tokens, 26,000 codes": growth["megabytes"].round().astype(int).to_numpy(),
            "Ratio": growth["memory_ratio"].to_numpy(),
        }
    ),
    "The peak memory of training with four notes at a time, on random words and codes. Compare the ratio with sixteen.",
    "simulated notes",
)

# %% [markdown]
# ### Do sampled gradients cost accuracy?
#
# We train each model twice, once with the exact gradient and once with 64 of the 1,767 codes drawn for each
# note. The aim is to stay within 0.005 of dev [MAP](../book/notation.md#map). The command is `icdbook study
# codiesp-d --table gradients --seeds 3 --set patience=3`.

# %% tags=["remove-input"]
chapter.table(
    stored.gradients(),
    "Dev MAP under the sized recipe, as means of three seeds. Low and High are the ends of the difference's 95% interval.",
    "CodiEsp-D",
)

# %% [markdown]
# Each mean is within the aim. But the [intervals](../book/notation.md#interval) are wider than 0.005, so
# three seeds on 250 dev notes can't rule out a loss of that size. On MEDLINE, whose dev split is four times
# as large, one seed of `caml` had 0.515 with sampled gradients and 0.512 with exact ones after ten epochs.
#
# ### Do sampled labels cost accuracy?
#
# Our recipes score about 768 codes in each step, and the aim is to stay within 0.01 of dev MAP. The command
# is `icdbook study CORPUS --table sampling --seeds 3`. *Equal MAP* is the best score that a model's weakest
# variant reached with the same seed.

# %% tags=["remove-input"]
sampling = stored.sampling()
for name, rows in sampling.items():
    chapter.table(
        rows.drop(columns="MAP sd"),
        f"Dev MAP on {name}, as means of three seeds. Look down the column MAP less exact. The runs have the small "
        "recipe, with the usual trial's rates and no leak, on one thread with AVX-512.",
        "simulated notes" if "simulated" in name else name,
    )

# %% [markdown]
# ### Training on a large corpus
#
# This is the default recipe on all of [MEDLINE](../book/notation.md#medline), with one seed, on one core of
# an AMD EPYC with AVX2 and float32. The minutes count from reading the corpus, and include fitting the word
# vectors and scoring dev after each epoch.
#
# | Model | Aim for dev MAP | Minutes to reach it | Best dev MAP | Minutes in all |
# |---|---|---|---|---|
# | `caml` | 0.49 | 1.7 | 0.515 | 3.8, when it stopped by itself |
# | `ontological` | 0.49 | 2.6 | 0.539 | 7.3, when we stopped it, still rising |
# | `discnet-re` | 0.54 | 7.9 | 0.553 | 14.6, when we stopped it, level |
#
# The networks learn here without our shortcuts too, and [the study](11_ablations.ipynb) trains them that way.
# CAML without them levelled off near 0.42 in our trials, and doubling its width did not help.
#
# ### A run on MIMIC-III, projected

# %% tags=["remove-input"]
chapter.table(
    stored.projected_hours(training),
    f"Hours for 47,719 notes, projected from the speeds above and not measured, with AVX2 on {device}. "
    "DiscNet's released logs show about 25 epochs. Scoring dev and preparing the text come on top.",
    "simulated notes",
)

# %% [markdown]
# ## Findings
#
# **Doing the same arithmetic more cleverly is worth a factor of 1.3 to 4.8 with AVX2, and doing less of it is
# worth much more.** With AVX2, our speed targets for scoring all codes are met only with sampled gradients.
# What the exact form saves is trips to memory, and a wide model spends most of its time on arithmetic, so
# Ontological Attention gains least. With sampled labels, much of what is left of a step is the encoder.

# %% tags=["remove-input"]
missed = stored.missed_targets(bench)
change = pd.concat(sampling.values())["MAP less exact"]
beyond = "; ".join(f"{name}, by {-loss:.3f}" for name, loss in change[change < -0.01].items())
chapter.say(
    f"Of {(change != 0).sum()} variants with sampled labels, {(change < -0.01).sum()} lose more than 0.01 of dev MAP"
    + (f" ({beyond}). So with more codes, sample more." if beyond else ".")
    + "\n\nThese cases miss their target for speed or memory. With AVX-512, either kind of number may meet it.\n\n"
    + "\n".join(f"- {case}" for case in missed)
)

# %% [markdown]
# ## Limits
#
# - **Nothing here was measured on a graphics card.** That code is written and has tests, but they have not
#   run on one.
# - Each case was timed once, on a shared virtual machine. A ratio can differ by a third between repeats, and
#   by more when the machine's speed is unsteady. At such a time, two repeats of Ontological Attention's exact
#   training gave 0.8 and 1.8 times the peer's speed, in 0.34 and 0.33 of its memory.
# - The networks' AVX2 cases at MIMIC's shape ran on a slower AMD EPYC than the other cases, and in another
#   installation. So their differences from the AVX-512 cases are not due to the instructions alone.
# - Each side runs in its own process, with the same threads and with huge pages on
#   (`THP_MEM_ALLOC_ENABLE=1`). After one step to warm up, whole passes over four batches of typical lengths
#   are timed for at least six seconds, with the optimiser. Memory is the process's peak, libraries included.
#   Sampled gradients draw about 256 codes a note, and sampled labels about 1,024 a step.
# - Omikuji 0.5.2 has Bonsai's settings and the same features as `tfidf`. Only our time includes choosing a
#   penalty on dev. Above 3,000 notes `tfidf` saves time by an approximation that `lib/coders/ridge.py`
#   explains. It keeps a number for every word and code, so it takes more memory.
# - The case *beside a busy process* stands for a classroom's shared server. It times training on all threads
#   against training on one.
# - The sampling study shared the machine with other work, so its seconds are rough. On corpora this small,
#   768 codes are a large share of all, and sampling saves far less than at MIMIC's shape.
# - Our tokeniser gains by splitting each distinct word only once, so it gains more on the repetitive
#   simulated notes than on CodiEsp.
# - The libraries themselves are much of the memory, on both sides. The networks' AVX2 cases at MIMIC's shape
#   used PyTorch's build for graphics cards, with which a process takes about 700 MB before it has read a
#   note.
# - The metric report's peer is scikit-learn, computing only five of its figures.
#
# ## Exercises
#
# **1.** One block of attention holds `BLOCK_SCORES` weights. How many whole codes fit into a block, for a
# note of 4,000 tokens?

# %% tags=["solution"]
# Your turn: codes_in_a_block = ...
codes_in_a_block = BLOCK_SCORES // 4000

chapter.check(codes_in_a_block, "655086", "Each code has one weight for every token.")

# %% [markdown] tags=["solution"]
# So MIMIC-III's 8,929 codes go through in about seventeen blocks. A block takes 8 MB, where all the weights
# of sixteen such notes would take over 2 GB.

# %% [markdown]
# **2.** The cell has the losses of 1,000 codes. The first 50 are large and always drawn, and each other is
# drawn one time in ten. As it stands, the cell just adds up what was drawn, and comes out too low. Weight the
# losses so that it is right on average.

# %% tags=["solution"]
generator = np.random.default_rng(0)
is_large = np.arange(1000) < 50
losses, chances = np.where(is_large, 20.0, 1.0), np.where(is_large, 1.0, 0.1)
# Your turn: weighted = losses
weighted = losses / chances

drawn = generator.random((2000, 1000)) < chances  # A row for each of 2,000 steps.
estimate = (drawn @ weighted).mean()
chapter.check(estimate, lambda total: abs(total / losses.sum() - 1) < 0.01, "Divide each loss by its chance.")

# %% [markdown] tags=["solution"]
# The true sum is 1,950. Without weights, nine tenths of the small losses go missing, and the model would
# learn that wrong codes hardly matter. With them a single step is noisy, but the steps are right on average.

# %% [markdown]
# **3.** Attention takes seven products in a step, and each takes 2 × heads × tokens × width operations for
# one note. Ontological Attention has 10,275 heads of width 256 on MIMIC-III, whose 47,719 notes have about
# 1,500 tokens each. How many hours does one epoch of that take, on a core that does $10^{11}$ operations a
# second?

# %% tags=["solution"]
# Your turn: hours = ...
hours = 7 * 2 * 10_275 * 1500 * 256 * 47_719 / 1e11 / 3600

chapter.check(hours, "5ef42f", "Multiply it all, and then turn seconds into hours.")

# %% [markdown] tags=["solution"]
# That is for one epoch of about 25, with the processor at its limit and no time lost to memory. No cleverness
# can beat this floor while all the arithmetic is done, which is why we sample.
