# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The scorecard
#
# Each of our two papers adds several ideas to a model, and reports how much each one gained on a single
# corpus, [MIMIC](../book/notation.md#mimic)-III. A gain on one corpus, from one training run, may be luck, or
# may not carry over. **Which of the ideas hold on real text that their authors never saw?**
#
# Every result on this page was measured beforehand on real data, whichever corpus this copy of the book was
# built on.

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
from dataclasses import replace

from lib import plots
from lib.book.chapter import Chapter
from lib.book.questions import show_question
from lib.study.findings import (
    IDEAS_ALT,
    IDEAS_CAPTION,
    SIZES_ALT,
    runs_so_far,
    sizes_figure,
)
from lib.study.intervals import Interval, as_text
from lib.study.questions import QUESTIONS
from lib.study.scorecard import answer, conventions, scorecard
from lib.study.verdicts import verdict

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# We ask twelve questions. Ten compare two models that differ in one
# thing, and two compare a paper's whole model with its rivals. Each has one corpus and one score. We fixed
# all of that before we saw a test score of these runs, so that we could not pick the comparisons that came
# out well.
#
# The score is [macro-F1](../book/notation.md#macro-f1), which both papers lead with. It is high if a model
# gives the right codes and few others. It runs from 0 to 1, and gives a rare code as much say as a common
# one. The two papers average it over different sets of codes, and each question follows its own paper. So set
# a gain beside its own paper's, and not beside one from the other paper. An idea's *gain* is the score with
# it, less the score without it. Gains look small on this scale: the papers' own run from 0.002 to 0.039.
#
# We train each model several times, with different [seeds](../book/notation.md#seed), which are its random
# starts, and give each gain an [interval](../book/notation.md#interval) that allows for [the luck of the
# notes and of the training](10_benchmark.ipynb). With twelve questions there are twelve chances to be fooled.
# So the intervals are wider than usual: the chance that even one of them misses is at most 5%.
#
# The verdict depends on where the interval lies. It is the first row of this table that fits.
#
# | Verdict | The interval | What it means |
# |---|---|---|
# | Reversed | is wholly below zero | The idea does harm here. |
# | Smaller than published | is wholly below the paper's gain | The idea helps less than was published, and perhaps not at all. |
# | Confirmed | is wholly above zero | The idea helps, and may help as much as was published. |
# | Too small to see | includes both zero and the paper's gain | We can't tell, because the gain is small or the runs differ a lot. We then say how large a gain has to be for us to see it. |

# %%
chapter.source(verdict, folded=True)

# %% [markdown]
# Most questions are asked on [MEDLINE](../book/notation.md#medline), a collection of summaries, or
# *abstracts*, of medical articles. It is our only corpus that is large enough for the ideas to work as their
# papers describe them. All models there read the same tokens, have [the same
# settings](../book/reference/recipes.md#bare), with none of the head starts that we give them on small
# corpora, and train until their dev score stops rising. MEDLINE has no sections, so the two questions about a
# note's structure are asked on [Cantemist](../book/notation.md#cantemist), a small corpus of Spanish cancer
# cases. To make the most of them, we deal its cases into ten *folds*, and each of ten runs is tested on
# another fold. [CodiEsp](../book/notation.md#codiesp) is another small Spanish corpus, of cases of all kinds.
#
# ## Experiment

# %% tags=["remove-input"]
card = scorecard()
chapter.say(runs_so_far(card))
chapter.figure(plots.effects(card), IDEAS_CAPTION, IDEAS_ALT, "MEDLINE and Cantemist")

# %% [markdown]
# Each question now gets its own section. Under its figure are further gains with 95% intervals, which decide
# nothing. The first is by [MAP](../book/notation.md#map), a steadier score that judges the order of the
# codes. The others repeat the comparison on clinical cases, with [our head
# starts](../book/reference/recipes.md#small). Most of those use ten folds of CodiEsp-D. A *first look* comes
# instead from runs on a corpus's published split, which we made before the questions were fixed.
#
# ### Titles
#
# Every code has an official [title](../book/notation.md#title), such as *Essential hypertension*. [Reconciled
# Embedding](09_reconciled_embedding.ipynb), or RE, lets a model read it, so that it knows what to look for
# even if few training notes have the code.

# %% tags=["remove-input"]
show_question(chapter, "titles")

# %% [markdown]
# ### Gate
#
# RE has a learned [gate](../book/notation.md#gate), which decides how much of its title each code uses. We
# compare that with always using the whole title.

# %% tags=["remove-input"]
show_question(chapter, "gate")

# %% [markdown]
# ### Reward
#
# A gate is *open* if it lets the whole title through. In training, the paper gives a bonus for every rare
# code whose gate is open. We use [a tenth of its strength](12_gate_norms.ipynb), because at full strength
# every gate opens completely. The model is then the one with open gates, which the last question has already
# tested.

# %% tags=["remove-input"]
show_question(chapter, "reward")

# %% [markdown]
# ### Sections
#
# [DiscNet](08_discnet.ipynb) tells the model which [section](../book/notation.md#section) of the note each
# word is in, so that a past illness can be told from a present one.

# %% tags=["remove-input"]
show_question(chapter, "sections")

# %% [markdown]
# ### Sentences
#
# DiscNet also reads the note a second time, sentence by sentence.

# %% tags=["remove-input"]
show_question(chapter, "sentences")

# %% [markdown]
# ### Ancestors
#
# A plain model searches the note once for each code, with one [attention
# head](../book/notation.md#attention-head). In [Ontological Attention](07_ontological_attention.ipynb), the
# code's [parent](../book/notation.md#parent) and grandparent in the tree of codes search it too.

# %% tags=["remove-input"]
show_question(chapter, "ancestors")

# %% [markdown]
# ### Two heads
#
# Perhaps any further head would do as well as an ancestor's. So here the rival has two heads for each code,
# and no tree. That is fewer than three, but none of them is shared with other codes, so in all the rival has
# more heads.

# %% tags=["remove-input"]
show_question(chapter, "two-heads")

# %% [markdown]
# ### Real tree
#
# The sharpest test of the tree keeps all the heads, and deals the parents out at random. If what the tree
# knows matters, the real one must win.

# %% tags=["remove-input"]
show_question(chapter, "real-tree")

# %% [markdown]
# ### Supervision
#
# Ontological Attention is trained to predict the ancestors as well as the codes, which its paper calls *deep
# supervision*.

# %% tags=["remove-input"]
show_question(chapter, "supervision")

# %% [markdown]
# ### Class weights
#
# In its training, missing a rare code costs more than missing a common one. These costs are called *class
# weights*, where a class is a code.

# %% tags=["remove-input"]
show_question(chapter, "class-weights")

# %% [markdown]
# ### DiscNet
#
# Here the whole of DiscNet with RE meets the five of its paper's [baselines](../book/baselines.md) that we
# could check against their own code. They are CAML, DR-CAML, MultiResCNN, LAAT and JointLAAT. It has to beat
# each of them, so we widen the five intervals for their number, and report the one that reaches lowest.

# %% tags=["remove-input"]
show_question(chapter, "discnet")

# %% [markdown]
# ### Ontological Attention
#
# The whole model meets [CAML](06_label_attention.ipynb), the one baseline of its paper that we could check.

# %% tags=["remove-input"]
show_question(chapter, "ontological-attention")

# %% [markdown]
# ### How the gains change with the amount of data
#
# Titles and ancestors are both meant for codes with few examples. So you might expect them to matter most
# when notes are few, and neither paper tests that. We trained the same models on 500, on 2,500 and on all of
# MEDLINE's abstracts, and scored them on the same test abstracts.

# %% tags=["remove-input"]
chapter.figure(
    sizes_figure(card),
    "Each idea's gain, with its 95% interval, against the number of training documents. Follow each line towards the "
    "paper's gain on the right, which is from another corpus.",
    SIZES_ALT,
    "MEDLINE",
)

# %% [markdown]
# For these networks as their papers describe them, it is the other way round: both gains are smallest with
# the fewest documents. With 500 documents they learn little more than which codes are common, with or without
# either idea. They need a few thousand to learn how to use a title or an ancestor at all. On CodiEsp-D we do
# find gains with only 800 cases, but those networks had [a head start](../book/reference/recipes.md#small):
# they can find a word, such as one of the title's, from the first step.
#
# ### Why the papers' 0.245 and 0.140 can't be compared
#
# Falis et al. report a macro-F1 of 0.245, and DiscNet's authors, three years later, 0.140. That looks like a
# step back, but they [average over different sets of codes](05_metrics.ipynb). Each question above uses its
# own paper's set.

# %% tags=["remove-input"]
rescored = conventions("codiesp-d").loc[["CAML", "Ontological Attention", "DiscNet+RE"]]
chapter.table(
    rescored,
    "The same predictions under each paper's macro-F1. Read across a row: not one prediction has changed.",
    "CodiEsp-D",
)

# %% [markdown]
# ## Findings
#
# **Three ideas hold on MEDLINE: titles, class weights, and the ancestors' heads.** Titles gain most, and more
# than their paper reported. We could not measure a gain from the gate that is built round them, or from the
# gate's reward.
#
# **On MEDLINE we can't say that the tree itself matters.** Three heads beat one, but a random tree scores
# about the same as the real one. In MAP, whose interval is narrow, the real tree is no better at all. So
# there, sharing heads between codes seems to help whichever codes share them. On CodiEsp-D's ICD codes the
# real tree does have the higher MAP, though we could not measure a gain in macro-F1. A random tree still gets
# about two thirds of the gain in MAP over one head.
#
# **The papers' smallest gains are too small for macro-F1 to show.** That score rests on thousands of codes
# that have one or two test abstracts each. Two runs of the same model can differ by more than those gains, as
# the dots above show. One run of each model could not have shown them here.
#
# **Section types gain less on Cantemist than was published.** The interval leaves out the paper's gain,
# though only just, and includes zero. That may say more about this network than about the idea: it gained
# nothing from section types even on [simulated notes that were made for them](11_ablations.ipynb), where CAML
# did. Reading by sentence made no difference that we could measure.
#
# **Ontological Attention scores well above CAML, but its question is not decided.** Its three planned runs
# differ so much in macro-F1 that the interval just reaches zero. In MAP its lead is clear, but we chose the
# score and the number of runs beforehand, and do not change them now that we have seen the result. Both
# networks [rank codes worse than counting words does](10_benchmark.ipynb#medline).
#
# **The whole of DiscNet beats all five of its baselines**, and by more than was published. The titles seem to
# be the reason: its BiGRU [does about as well](11_ablations.ipynb) with titles alone, and no better than the
# best baseline without them.
#
# ### What our corpora can tell about hospital notes
#
# They can show whether an idea works at all outside the corpus that it was made for. They can't show that a
# result on MIMIC-III is wrong, because each differs from it in some way that matters.
#
# | Corpus | Like MIMIC-III in | Unlike it in |
# |---|---|---|
# | MEDLINE | It has about as many codes, with titles, a tree and many rare ones, and a quarter as many documents. | Its texts are short, have no sections and are not about patients. Its codes are subjects, whose titles often stand in the text word for word, which favours titles. |
# | CodiEsp | It has real patients and real ICD codes. | It has a hundredth as many notes, so only large gains show. Its cases were written for journals, and every mention is coded, even a denied one. |
# | Cantemist | Its notes are long, and have sections. | It is as small, and only tumours are coded, so sections have less to sort out. |
# | Simulated notes | They have the same layout and the same codes. | We built in each effect ourselves, so they only check our code. |
#
# If you have MIMIC, you can make [the papers' own tables](../book/reference/study.md) with one command.
#
# ## Limits
#
# - A gain in macro-F1 on one corpus need not be as large on another, even if the idea is just as good.
#   *Smaller than published* is a statement about our corpus.
# - Our networks are narrower than the published ones, so that a laptop can train them. They share one
#   learning rate, which we chose in a short trial of the two papers' models on dev.
# - The gate and reading by sentence gained nothing on [simulated notes that were meant to suit
#   them](11_ablations.ipynb) either. So we can't rule out that the fault is in our versions of them.
# - Each interval holds for one training set. The questions also share runs, so one lucky run can sway
#   several.
# - A verdict with fewer runs than were planned can still change. The plan will not, whatever the results so
#   far. Five questions share six runs of Ontological Attention, and those varied most, so we made all six
#   first. The question on the whole model was planned with only three runs a side, so it takes the first
#   three.
# - We had seen test scores on CodiEsp and Cantemist, from the first looks, before we fixed the questions. On
#   MEDLINE we had seen none.
# - The papers make many smaller claims. [The list of claims](../book/reference/claims.md) says where the book
#   deals with each.
#
# ## Exercises
#
# **1.** A paper reports a gain of 0.02. You measure +0.008, with an interval from +0.003 to +0.013. What is
# the verdict?

# %% tags=["solution"]
ours = Interval(difference=0.008, low=0.003, high=0.013)
# Your turn: outcome = ...
outcome = verdict(ours, published=0.02)

chapter.check(outcome, "28c306", "Give it as text, in the words of the Method's table.")

# %% [markdown] tags=["solution"]
# The interval is above zero, so the idea does help. But it also leaves out 0.02, so it helps less than was
# published. A plain "confirmed" would hide that second fact.

# %% [markdown]
# **2.** With three seeds, your interval reaches 0.012 to each side of the gain, and all of that comes from
# the luck of training. That reach falls with the square root of the number of seeds. How many would you need
# to bring it down to 0.003?

# %% tags=["solution"]
# Your turn: seeds = ...
seeds = 3 * (0.012 / 0.003) ** 2

chapter.check(seeds, "db0461", "It must become four times as narrow.")

# %% [markdown] tags=["solution"]
# A quarter of the width takes sixteen times the runs. In practice somewhat fewer will do, because three seeds
# also leave the spread itself uncertain. But several of the papers' gains are 0.003 or less, and no single
# run could have shown those.

# %% [markdown]
# **3.** The cell asks whether the real tree beats a random one. Ask it again with the metrics `"map"` and
# `"micro_f1"`. Why must the metric be chosen beforehand?

# %% tags=["solution"]
# Your turn: metrics = [QUESTIONS["real-tree"].measure]
metrics = [QUESTIONS["real-tree"].measure, "map", "micro_f1"]

for metric in metrics:
    print(f"{metric}: {as_text(answer(replace(QUESTIONS['real-tree'], measure=metric)).gain)}")

# %% [markdown] tags=["solution"]
# Each metric asks a slightly different question, and gives its own interval. A run stores over eighty of
# them. Someone who looked at all, and then reported the best, could make nearly any idea seem to work.
