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
# The two papers make their claims on one corpus, MIMIC-III. **Which of them hold on real data that their
# authors never saw?** Every figure on this page is stored or published, whatever corpus the book was
# built on.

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
from dataclasses import replace

from lib.book.chapter import Chapter
from lib.study import verdicts
from lib.study.claims import CLAIMS
from lib.study.findings import IDEAS_ALT, ideas_figure, tally
from lib.study.intervals import as_text
from lib.study.scorecard import conventions, for_reading, intervals, judge, scorecard, untested

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# We listed every claim that either paper backs with a measurement, and gave each a comparison, a corpus
# and the paper's own metric. The list and the rule below were committed before the study ran.
#
# - A claim that a model is better is **supported** if the [95% interval](10_benchmark.ipynb) of the
#   difference lies above zero, **contradicted** if it lies below, and otherwise **inconclusive**.
# - Against several rivals, a claim is supported only if it holds against each. One rival can contradict
#   it, but only with an interval widened for their number.
# - A claim that a part adds nothing is supported only if the interval rules out a gain of 0.01.
# - A model called "-style" is one that we [could not check](baselines.md) against its paper, so it decides
#   nothing. It is left out of the rivals, and a claim about such models alone is **not judged**.
# - A claim about MIMIC-III itself **needs MIMIC**.
#
# Only the sign is judged, because a gain on one corpus need not be as large on another.

# %%
chapter.source(verdicts.verdict)

# %% [markdown]
# F1 is taken at the one threshold tuned on dev. Claims about gates, clusters and attention are measured
# on dev, and their intervals cover only the seeds.
#
# ## Experiment

# %% tags=["remove-input"]
card = scorecard()
chapter.figure(
    ideas_figure(card),
    "Stored study: the papers' main ideas. Sections and sentences are tested on Cantemist, and the rest on CodiEsp-D.",
    alt=IDEAS_ALT,
)


def show(paper):
    own = card[card["Paper"] == paper]
    chapter.table(
        for_reading(own),
        "Stored study, beside the published differences. Against several rivals, ours is the difference from the strongest.",
    )
    chapter.say(untested(own))


# %% [markdown]
# ### DiscNet with Reconciled Embedding

# %% tags=["remove-input"]
show("DiscNet")

# %% [markdown]
# ### Ontological Attention

# %% tags=["remove-input"]
show("Ontological Attention")

# %% [markdown]
# ### Would another metric change the verdict?
#
# Macro-F1 on 250 notes is noisy, because most codes occur once. MAP is steadier and needs no threshold.
# These are the claims whose verdict differs on MAP, or at the paper's own threshold: two levels for
# DiscNet, and 0.5 for Falis.

# %% tags=["remove-input"]
others = card[["Claim", "Verdict", "At the paper's threshold", "On MAP"]].fillna("")
differs = others.iloc[:, 2:].apply(lambda column: (column != "") & (column != others["Verdict"])).any(axis=1)
chapter.table(
    others[differs],
    "Stored study: verdicts under other measures. They are a check, and do not replace the verdict.",
)

# %% [markdown]
# ### Why 0.245 and 0.140 are not on one scale
#
# Falis reports a macro-F1 of 0.245, and DiscNet, three years later, 0.140. Here are one set of
# predictions for each model under [every convention](05_metrics.ipynb).

# %% tags=["remove-input"]
rescored = conventions("codiesp-d")
chapter.table(
    rescored, "Stored study: test macro-F1 on CodiEsp-D by formula and set of codes, as the mean over seeds."
)
ratio = rescored["Harmonic, shared"] / rescored["Harmonic, all"]
chapter.say(
    f"Going from DiscNet's convention (harmonic, all) to Falis's (harmonic, shared) multiplies DiscNet+RE's score by {ratio['DiscNet+RE']:.1f}, "
    "with not one prediction changed. A code that is absent from the test split scores zero whatever the model does. DiscNet averages over all "
    f"8,929 of MIMIC-III's codes, and Falis over 3,912. On DiscNet's scale, Falis's 0.245 is about {0.245 * 3912 / 8929:.3f}, "
    "which is below 0.140 and not above it."
)

# %% [markdown]
# ## Reading

# %% tags=["remove-input"]
chapter.say(tally(card))

# %% [markdown]
# **DiscNet with Reconciled Embedding beats the five baselines that we could check, and its titles are the
# main reason.** None of the five reads the titles as it does. The three "-style" models that do come much
# closer, but they decide nothing. We find no clear gain from the parts that it is named for, sections
# and sentences, nor from its gate or the gate's reward. Titles do help rare codes, but here they help the
# commoner ones more. Unaided gates do open further for rarer codes, though only slightly.
#
# **Ontological Attention beats CAML, and beats the same network with one head, but we can't credit the
# ICD tree.** A random tree does about as well. The model has fewer heads than one with two for each code,
# as claimed, but more parameters, because each code has output weights for its ancestors' heads too. Its
# attention does fall on the coders' evidence far more often than chance.
#
# **Both papers found that pulling CAML's weights towards the titles does not help.** Here it does. With
# few notes, nearly any use of titles pays.
#
# ### What 500 Spanish cases can say about 47,719 English notes
#
# They can say whether an idea works *at all* outside the corpus that it was made for, and they test it
# where it should work best. Titles and ancestors are both meant to help codes with few examples, and here
# nearly every code is one.
#
# They can't say that a published result is wrong. These things differ:
#
# | | MIMIC-III | Here | So |
# |---|---|---|---|
# | Training notes | 47,719 | about 500 | A part with many weights, such as a gate, may need more notes to pay. Borrowed knowledge, such as titles, is worth more. |
# | Test notes | 3,372 | 250 or 300 | Gains of a few thousandths, which the papers report, are too small to see. *Inconclusive* is the expected verdict for them, even if they are real. |
# | Text | discharge summaries, with long lists of past illness | case reports, written for journals | Sections have less to sort out. |
# | Coding | for billing, after the stay | every mention, by annotators | A mention matters more, and its context less. |
# | Training | the published settings | the narrower `small` recipe | We compare mechanisms, and not the published systems. |
#
# Anyone with MIMIC can run [the papers' own tables](reference/study.md) with one command.
#
# ## Limits
#
# - The verdicts are not corrected for their number. Of claims with no true effect, about one in twenty
#   will be called supported or contradicted.
# - Many claims share runs, so they are not independent, and counting them is only a rough guide.
# - Each claim is tested on one training set.
# - Two things were settled after the results were known: leaving out the "-style" rivals, and running the
#   test of fewer filters again with whole word vectors.
# - DiscNet reads lemmas and its rivals read plain words, so some of its lead may come from that.
# - On CodiEsp-D the reward opens [nearly every gate](12_gate_norms.ipynb) at any τ, so the claims about τ
#   get a weak test.
# - Under the `small` recipe, the title encoders of DR-CAML and MVC-RLDA start from the mean of the
#   title's word vectors. That may help them more than their published form would.
# - The comparison of training for micro-F1 and for macro-F1 changes the class weights too, as the paper's
#   does.
#
# ## Exercises
#
# **1.** Of the published gains in a metric, how many are smaller than half the width of our interval, so
# that we could hardly have seen them?

# %% tags=["solution"]
gains = card[(card["On MAP"] != "") & card["Published"].notna()]
print(f"{(gains['Published'] < (gains['High'] - gains['Low']) / 2).sum()} of {len(gains)}")

# %% [markdown]
# **2.** Judge the claim F9, that the real ontology beats a random one, on micro-F1. Why must a metric be
# chosen before the results are seen?

# %% tags=["solution"]
changed = replace(CLAIMS["F9"], measure="micro_f1")
print(judge(changed), as_text(*intervals(changed)))
print("With a hundred metrics to pick from, some interval will miss zero by chance.")

# %% [markdown]
# **3.** Write a claim of your own: Reconciled Embedding beats the plain mean of a title's word vectors,
# on MAP.

# %% tags=["solution"]
own = verdicts.Claim(
    "",
    "RE beats a mean",
    "reconciled/DiscNet+RE, tau 1000",
    ["reconciled/DiscNet + mean title vector (our control)"],
    "map",
)
print(judge(own), as_text(*intervals(own)))
