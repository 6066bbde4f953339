# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What attention attends to
#
# A hospital will not trust a code without a reason. Both papers offer one: they shade the words that got the
# most [attention](06_label_attention.ipynb), as a sign that their models read as a coder would. But a
# well-chosen example proves little. **Does attention really fall where coders look, and does the model depend
# on those words?**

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
code = None  # Whose attention is shown, such as "401.9". With papermill, pass it by -r.

# %% tags=["remove-input"]
from lib import plots
from lib.analysis import attention
from lib.analysis.errors import DISTANCES, largest_gain, surest_error
from lib.analysis.examples import surest_code, typical_note
from lib.book.chapter import Chapter
from lib.study.stored import stored_exports

import numpy as np
import pandas as pd
from scipy.special import expit

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# We first look at examples, as the papers do, but we pick them by a rule and not by eye. [Falis et al.
# (2019)](https://aclanthology.org/D19-6220/) also list each code's *keywords*. If a note has $N$ tokens, even
# attention would give each of them $1/N$, and a keyword is a token that gets more than $17/N$.

# %%
chapter.source(attention.keywords, folded=True)

# %% [markdown]
# Then we add two tests that the papers lack.
#
# **Agreement.** In some corpora the coders marked the words that justify each code, which we call its
# [evidence](../book/notation.md#evidence). We count how often the token with the most attention lies inside
# those marks.
#
# **Deletion.** A model can look at the right word and yet decide by others. So we delete the five tokens with
# the most attention, and see whether the code's probability falls further than when we delete five at random.

# %%
chapter.source(attention.evidence_agreement, attention.deletion_test, folded=True)

# %% [markdown]
# ## Experiment
#
# Each measure is taken on up to 150 dev notes, and the keywords come from as many training notes.

# %%
asked = chapter.code(code)
runs = {model: chapter.run(model) for model in ("tfidf", "caml", "ontological", "discnet", "discnet-re")}
exports = {model: chapter.exports(run) for model, run in runs.items()}
ontological = runs["ontological"]

# %% [markdown]
# ### One note, three heads
#
# In [Ontological Attention](07_ontological_attention.ipynb), a code, its parent and its grandparent each
# search the note. The hope is that the ancestors find the general illness, and the code its details.

# %% tags=["remove-input"]
system, note = chapter.corpus.system, typical_note(chapter.corpus, "dev")
if asked:
    note = next((document for document in chapter.corpus.split("dev") if asked in document.codes), note)
with chapter.quoting():
    code = asked or surest_code(ontological, note)
    spans, weights = ontological.coder.explain(note.text, [code])
    parent, grandparent, _ = system.ancestors(code)
    levels = {
        f"The code, {code}: {system.title(code)}": weights[0, 0],
        f"Its parent, {parent.id}: {parent.title}": weights[1, 0],
        f"Its grandparent, {grandparent.id}: {grandparent.title}": weights[2, 0],
    }
    rule = (
        "You asked for this code."
        if asked
        else "This is the surest gold code of a dev note of middling length."
    )
    chapter.note(note.text, f"Pick a head, and watch which words light up. {rule}", spans, **levels)

# %% tags=["remove-input"]
with chapter.quoting():
    found = attention.keywords(
        ontological.coder, ontological.threshold, attention.sample(chapter.corpus.split("train"))
    )
    common = [code for code, _ in chapter.corpus.training_counts.most_common() if code in found][:6]
    rows = [
        (
            f"{code} {system.title(code)}",
            *(", ".join(word for word, _ in level.most_common(3)) for level in found[code]),
        )
        for code in common
    ]
    chapter.table(
        pd.DataFrame(rows, columns=["Code", "Its keywords", "Its parent's", "Its grandparent's"]),
        "The commonest keywords of each head, for the commonest codes. See whether they grow more general to the right.",
        chapter.corpus,
    )

# %% [markdown]
# ### A success and a failure
#
# The success is the [gold code](../book/notation.md#gold-code) whose probability rises most when DiscNet is
# given [the titles](09_reconciled_embedding.ipynb). The failure is the wrong code that DiscNet with titles is
# surest of.

# %% tags=["remove-input"]
dev = chapter.corpus.split("dev")
gold = ontological.labels.gold(dev)
scores = {model: runs[model].scores("dev") for model in ("discnet", "discnet-re")}
cases = {
    "The success, a gold code": largest_gain(scores["discnet-re"], scores["discnet"], gold, dev),
    "The failure, a code that the coders did not give": surest_error(scores["discnet-re"], gold, dev),
}
with chapter.quoting():
    for name, (document, code) in ((name, case) for name, case in cases.items() if case):
        views = {}
        for model, words in {"discnet-re": "With titles", "discnet": "Without titles"}.items():
            chance = expit(scores[model][dev.index(document), gold.codes.index(code)])
            spans, weights = runs[model].coder.explain(document.text, [code])
            views[f"{words}: probability {chance:.2f}"] = weights[0, 0]
        caption = f"{name}: {code} ({system.title(code)}). Look for the title's words among the shaded ones."
        chapter.note(document.text, caption, spans, **views)

# %% [markdown]
# ### The two tests

# %% tags=["remove-input"]
if evidence := exports["discnet-re"]["evidence"]:
    agreement = {model: exported["evidence"]["attention"] for model, exported in exports.items()}
    agreement |= {name: evidence[name] for name in ("title match", "random")}
    marker = "the simulator" if chapter.corpus.kind == "simulated" else "the coders"
    chapter.table(
        pd.DataFrame(agreement)
        .T[["top_token", "weight"]]
        .set_axis(["Top token is evidence", "Share of attention on evidence"], axis=1)
        .rename_axis("Method"),
        f"Agreement with the evidence that {marker} marked, over {evidence['random']['pairs']:,} gold codes. The last "
        "two rows need no model: they pick a word of the code's title, or any word. For tfidf, a word's weight is what it "
        "adds to the score.",
        chapter.corpus,
    )
else:
    chapter.say("This corpus marks no evidence, so agreement with coders can't be measured.")
deletion = pd.DataFrame(
    {model: exported["deletion"] for model, exported in exports.items()}, ["whole", "attended", "random"]
).T
DELETIONS = ["Whole note", "Less five attended tokens", "Less five random tokens"]
chapter.table(
    deletion.set_axis(DELETIONS, axis=1).rename_axis("Model"),
    "A gold code's mean probability. If a model depends on what it attends to, the middle column is the lowest.",
    chapter.corpus,
)

# %% [markdown]
# Simulated notes are easy, so here are the same two tests on real cases, against the marks of professional
# coders.

# %% tags=["remove-input"]
models = {"caml": "CAML", "ontological": "Ontological Attention", "discnet-re": "DiscNet+RE"}
real = {
    (name, model): stored_exports(folder, f"benchmark/{label}")
    for folder, name in (("codiesp-d", "CodiEsp-D"), ("cantemist", "Cantemist"))
    for model, label in models.items()
}
measures = {
    "The model": "evidence.attention.top_token",
    "A word of the title": "evidence.title match.top_token",
    "A random word": "evidence.random.top_token",
    **dict(zip(DELETIONS, ("deletion.whole", "deletion.attended", "deletion.random"), strict=True)),
}
means = pd.DataFrame(
    {key: pd.json_normalize(seeds)[list(measures.values())].mean() for key, seeds in real.items()}
).T.set_axis(list(measures), axis=1)
named = means.set_axis(pd.Index([f"{model} on {name}" for name, model in means.index], name="Model"))
chapter.table(
    named.iloc[:, :3],
    "How often the chosen token lies in the coders' evidence. Compare each model with simply picking a word of the "
    "title. These are means over seeds, on dev.",
    "CodiEsp-D and Cantemist",
)
chapter.table(
    named.iloc[:, 3:], "A gold code's mean probability, for the same runs.", "CodiEsp-D and Cantemist"
)

# %% [markdown]
# ### Attention by section
#
# If a model has learned that diagnoses matter more than history, its attention should favour those
# [sections](../book/notation.md#section).


# %% tags=["remove-input"]
def show_sections(by_model, source):
    """`by_model` has, for each model and heading, the section's share of the attention and of the tokens."""
    frames = {model: pd.DataFrame(sections).T for model, sections in by_model.items()}
    shares = pd.DataFrame(
        {model: frame[0] for model, frame in frames.items()} | {"share of tokens": frames["caml"][1]}
    )
    chapter.figure(
        plots.paired_bars(shares.nlargest(6, "discnet-re"), "Share of gold codes' attention"),
        "The six sections that get the most attention. A model that ignored sections would match the grey bars, so "
        "look for bars that are longer.",
        alt="Bars of attention by section heading for two models, beside each section's share of the tokens.",
        source=source,
    )


if exports["discnet-re"]["sections"]:
    with chapter.quoting():
        show_sections({model: exports[model]["sections"] for model in ("caml", "discnet-re")}, chapter.corpus)
else:
    chapter.say("This corpus has no section headings, so attention can't be split by section.")
show_sections(
    {model: real["Cantemist", model][0]["sections"] for model in ("caml", "discnet-re")}, "Cantemist"
)

# %% [markdown]
# ### Where the errors are

# %% tags=["remove-input"]
first = real["CodiEsp-D", "ontological"][0]
for exported, source in ((exports["ontological"], chapter.corpus), (first, "CodiEsp-D")):
    chapter.figure(
        plots.f1_against_frequency(exported["counts"], exported["f1_by_code"], "ontological"),
        "Each code's F1 under Ontological Attention, as in Falis's Figure 6. Follow the black line: the fewer notes a "
        "code has, the worse it is found.",
        alt="A scatter of each code's F1 against its number of training notes, with a line of means.",
        source=source,
    )
distances = {model: exported["error_distances"]["errors"] for model, exported in exports.items()}
distances["chance"] = exports["discnet-re"]["error_distances"]["chance"]
chapter.table(
    pd.DataFrame(distances, DISTANCES).T.rename_axis("Model"),
    "How closely a wrongly assigned code is related to its note's nearest gold code. The last row draws wrong codes "
    "at random, by their frequency, so a model above it in the first column makes near misses.",
    chapter.corpus,
)

# %% [markdown]
# ## Findings

# %% tags=["remove-input"]
on_codiesp = means.loc["CodiEsp-D"]
of_discnet, chosen = on_codiesp.loc["discnet-re"], on_codiesp["The model"]
chapter.say(
    "**Attention finds the evidence far more often than chance, but it is no sure guide.** On CodiEsp-D, the token that "
    f"DiscNet+RE attends to most is in the coders' evidence for {chosen['discnet-re']:.0%} of the gold codes. Picking "
    f"a word of the title gets {of_discnet['A word of the title']:.0%}, and a random word "
    f"{of_discnet['A random word']:.0%}. CAML, at {chosen['caml']:.0%}, and Ontological Attention's own head, at "
    f"{chosen['ontological']:.0%}, point at the evidence less often than the title does.\n\n"
    "**The models do depend on what they attend to.** Deleting five attended tokens takes DiscNet+RE's mean probability "
    "for a gold code from {:.2f} to {:.2f}, while deleting five random ones leaves {:.2f}.".format(
        *of_discnet[DELETIONS]
    )
)

# %% tags=["remove-input"]
apart = np.mean([exported["levels_differ"] for exported in real["CodiEsp-D", "ontological"]])
chapter.say(
    "In Ontological Attention on CodiEsp-D, a code and its parent attend most to different tokens for "
    f"{apart:.0%} of the gold codes."
)

# %% [markdown]
# On Cantemist, the section *diagnóstico* draws about twice its share of attention. And a code's F1 climbs
# with its training notes, from almost nothing at one or two.
#
# ## Limits
#
# - A token's state holds its context, so attention can land beside the word that it has found. That lowers
#   agreement without being a fault.
# - We show only each code's attention to words. DiscNet also attends to sentences, and Ontological
#   Attention's score also rests on its ancestors' heads.
# - A note with words deleted is unlike the training notes, and it may still name the same illness elsewhere.
# - A "wrong" code may be one that the coder forgot. The [next chapter](15_smoking.ipynb) looks at that.
#
# ## Exercises
#
# **1.** A note has 1,500 tokens. At most how many of them can be keywords of one head?

# %% tags=["solution"]
# Your turn: most_keywords = ...
most_keywords = 1500 // 17

chapter.check(
    most_keywords, "909e21", "The weights add up to 1, and each keyword takes more than 17/N of that."
)

# %% [markdown] tags=["solution"]
# If 89 tokens each had more than 17/1500, together they would have more than 1. So the rule picks at most one
# token in seventeen, however long the note is.

# %% [markdown]
# **2.** One way to say how sharp attention is, is to ask over how many tokens it is in effect spread. For
# weights $\alpha$, that number is $\exp(-\sum \alpha \ln \alpha)$. Work it out for the weights in the cell.

# %% tags=["solution"]
weights = np.array([0.5, 0.25, 0.25])
# Your turn: tokens_in_effect = ...
tokens_in_effect = np.exp(-weights @ np.log(weights))

chapter.check(
    tokens_in_effect, "aac63d", "Even weights on three tokens would give 3, so expect a little less."
)

# %% [markdown] tags=["solution"]
# Three tokens share the weight, but unevenly, so they count as about 2.8. The number is 1 if one token has
# everything. A head that is spread over hundreds of tokens explains nothing, however its few darkest words
# may look.

# %% [markdown]
# **3.** The cell takes the code that DiscNet+RE is surest of in one note. Delete 1, 5 and 20 of the tokens
# that it attends to most. When does the code go?

# %% tags=["solution"]
# Your turn: counts = [0]
counts = [0, 1, 5, 20]

model = runs["discnet-re"].coder
code = surest_code(runs["discnet-re"], note)
spans, weights = model.explain(note.text, [code])
for count in counts:
    text = attention.without_tokens(note.text, spans[np.argsort(-weights[0, 0])[:count]])
    print(f"Less {count} tokens: probability {expit(model.scores([text])[0, model.labels.column[code]]):.2f}")

# %% [markdown] tags=["solution"]
# Deleting one token often changes little. A note tends to name its main illness several times, and when one
# mention goes, attention moves to the next. So the darkest word is enough for the code, but it is seldom
# needed.
