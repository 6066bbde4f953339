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
# Both papers show highlighted notes as a sign that their models read as a coder would. A chosen example
# proves little. **Does attention fall where coders look, and does the model depend on what it attends
# to?**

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
code = None  # Whose attention is shown. With papermill, pass it by -r.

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
# {cite:t}`falis2019` call a word a *keyword* of a code when its attention in a note of $N$ tokens passes
#
# $$
# t_{kw} = \gamma_{kw} / N, \qquad \gamma_{kw} = 17. \tag{11}
# $$

# %%
chapter.source(attention.keywords)

# %% [markdown]
# We add two tests that the papers lack. *Agreement* compares attention with the spans that mark a code's
# evidence, where a corpus has them. *Deletion* removes the most attended words and sees whether the
# code's probability falls.

# %%
chapter.source(attention.evidence_agreement, attention.deletion_test, folded=True)

# %% [markdown]
# ## Experiment
#
# Measures cover up to 150 evenly spaced dev notes; keywords come from as many training notes. The runs are
# live, up to the last part.

# %%
asked = chapter.code(code)
runs = {model: chapter.run(model) for model in ("tfidf", "caml", "ontological", "discnet", "discnet-re")}
exports = {model: chapter.exports(run) for model, run in runs.items()}
ontological = runs["ontological"]

# %% [markdown]
# ### One note, three levels

# %% tags=["remove-input"]
system, note = chapter.corpus.system, typical_note(chapter.corpus, "dev")
if asked:
    note = next((document for document in chapter.corpus.split("dev") if asked in document.codes), note)
with chapter.quoting():
    code = asked or surest_code(ontological, note)
    spans, weights = ontological.coder.explain(note.text, [code])
    parent, grandparent, _ = system.ancestors(code)
    levels = {
        f"Grandparent {grandparent.id}": weights[2, 0],
        f"Parent {parent.id}": weights[1, 0],
        f"Code {code}": weights[0, 0],
    }
    rule = "as asked for" if asked else "the best-scored gold code of the dev note of median length"
    caption = f"Falis's Figure 5 for {code} ({system.title(code)}), {rule}."
    chapter.note(note.text, caption, spans, **levels)

# %% [markdown]
# ### Keywords

# %% tags=["remove-input"]
with chapter.quoting():
    found = attention.keywords(
        ontological.coder, ontological.threshold, attention.sample(chapter.corpus.split("train"))
    )
    common = [code for code, _ in chapter.corpus.training_counts.most_common() if code in found][:6]
    rows = [
        (
            f"{code} {system.title(code)}",
            *(", ".join(word for word, _ in level.most_common(3)) for level in found[code][::-1]),
        )
        for code in common
    ]
    chapter.table(
        pd.DataFrame(rows, columns=["Code", "Grandparent's keywords", "Parent's", "Its own"]),
        f"Live run on {chapter.notes}: the commonest keywords of Ontological Attention's heads, for the commonest codes that it predicts.",
    )

# %% [markdown]
# ### Attention by section

# %% tags=["remove-input"]
if sections := exports["discnet-re"]["sections"]:
    shares = {
        model: {heading: pair[0] for heading, pair in exports[model]["sections"].items()}
        for model in ("caml", "discnet-re")
    }
    shares["share of tokens"] = {heading: pair[1] for heading, pair in sections.items()}
    with chapter.quoting():
        chapter.figure(
            plots.paired_bars(
                pd.DataFrame(shares).sort_values("discnet-re", ascending=False),
                "Share of gold codes' attention",
            ),
            f"Live runs on {chapter.notes}: attention under the commonest headings. A model that ignored sections would match the grey bars.",
            alt="Bars of attention by section heading for two models, beside each section's share of the tokens.",
        )
else:
    chapter.say("This corpus has no section headings, so attention can't be split by section.")

# %% [markdown]
# ### Two cases, picked by rule
#
# As in DiscNet's Table 4, but not by eye. The success is the gold code whose probability Reconciled
# Embedding raises most. The failure is the wrong code that the full model is surest of.

# %% tags=["remove-input"]
dev = chapter.corpus.split("dev")
gold, scores = (
    ontological.labels.gold(dev),
    {model: runs[model].scores("dev") for model in ("discnet", "discnet-re")},
)
cases = {
    "The success, a gold code": largest_gain(scores["discnet-re"], scores["discnet"], gold, dev),
    "The failure, a code that the coders did not give": surest_error(scores["discnet-re"], gold, dev),
}
with chapter.quoting():
    for name, (document, code) in ((name, case) for name, case in cases.items() if case):
        views = {}
        for model in ("discnet-re", "discnet"):
            chance = expit(scores[model][dev.index(document), gold.codes.index(code)])
            spans, weights = runs[model].coder.explain(document.text, [code])
            views[f"{model}, probability {chance:.2f}"] = weights[0, 0]
        chapter.note(document.text, f"{name}: {code} ({system.title(code)}).", spans, **views)

# %% [markdown]
# ### Agreement and deletion

# %% tags=["remove-input"]
if evidence := exports["discnet-re"]["evidence"]:
    agreement = {model: exported["evidence"]["attention"] for model, exported in exports.items()}
    agreement |= {name: evidence[name] for name in ("title match", "random")}
    marker = "the simulator" if chapter.corpus.kind == "simulated" else "the coders"
    chapter.table(
        pd.DataFrame(agreement)
        .T[["top_token", "weight"]]
        .set_axis(["Top token in a span", "Weight in spans"], axis=1)
        .rename_axis("Method"),
        f"Live runs on {chapter.notes}: agreement with the spans that {marker} marked, over {evidence['random']['pairs']:,} gold codes. For tfidf the weights are each word's contribution.",
    )
else:
    chapter.say("This corpus marks no evidence, so agreement with coders can't be measured.")
deletion = pd.DataFrame(
    {model: exported["deletion"] for model, exported in exports.items()}, ["whole", "attended", "random"]
).T
chapter.table(
    deletion.set_axis(
        ["Whole note", "Less five attended tokens", "Less five random tokens"], axis=1
    ).rename_axis("Model"),
    f"Live runs on {chapter.notes}: a gold code's mean probability after deleting words.",
)

# %% [markdown]
# ### Errors

# %% tags=["remove-input"]
chapter.figure(
    plots.f1_against_frequency(
        exports["ontological"]["counts"], exports["ontological"]["f1_by_code"], "ontological"
    ),
    f"Falis's Figure 6, from a live run of Ontological Attention on {chapter.notes}.",
    alt="A scatter of each code's F1 against its number of training notes, with a line of means.",
)
distances = {model: exported["error_distances"]["errors"] for model, exported in exports.items()}
distances["chance"] = exports["discnet-re"]["error_distances"]["chance"]
chapter.table(
    pd.DataFrame(distances, DISTANCES).T.rename_axis("Model"),
    f"Live runs on {chapter.notes}: how near a wrongly assigned code is to its note's nearest gold code. Chance draws wrong codes by their frequency.",
)

# %% [markdown]
# ### On real cases

# %% tags=["remove-input"]
models = {"caml": "CAML", "ontological": "Ontological Attention", "discnet-re": "DiscNet+RE"}
real = {
    (name, model): stored_exports(folder, f"benchmark/{label}")
    for folder, name in (("codiesp-d", "CodiEsp-D"), ("cantemist", "Cantemist"))
    for model, label in models.items()
}
measures = {
    "Top token in a span": "evidence.attention.top_token",
    "Title match": "evidence.title match.top_token",
    "Random token": "evidence.random.top_token",
    "Probability": "deletion.whole",
    "Less five attended": "deletion.attended",
    "Less five random": "deletion.random",
}
means = pd.DataFrame(
    {key: pd.json_normalize(seeds)[list(measures.values())].mean() for key, seeds in real.items()}
).T
chapter.table(
    means.set_axis(list(measures), axis=1).rename_axis(["Corpus", "Model"]).reset_index(),
    "Stored study: agreement with professional coders' spans, and the deletion test. Means over seeds, on dev.",
)
by_heading = {
    model: pd.DataFrame(real["Cantemist", model][0]["sections"]).T for model in ("caml", "discnet-re")
}
chapter.figure(
    plots.paired_bars(
        pd.DataFrame(
            {model: shares[0] for model, shares in by_heading.items()}
            | {"share of tokens": by_heading["caml"][1]}
        ).nlargest(6, "share of tokens"),
        "Share of gold codes' attention",
    ),
    "Stored study: attention under Cantemist's six main headings, from the first seed.",
    alt="Bars of attention by Spanish section heading for two models, beside each section's share of the tokens.",
)
first = real["CodiEsp-D", "ontological"][0]
chapter.figure(
    plots.f1_against_frequency(first["counts"], first["f1_by_code"], "ontological"),
    "Stored study: Falis's Figure 6 on CodiEsp-D, from the first seed of Ontological Attention.",
    alt="A scatter of each CodiEsp-D code's F1 against its number of training notes, with a rising line of means.",
)

# %% [markdown]
# ## Reading

# %% tags=["remove-input"]
whole, attended, random = deletion.loc["discnet-re"]
reading = [
    "On CodiEsp-D, the most attended token of DiscNet with Reconciled Embedding is in the coders' span for {:.0%} of gold codes. "
    "Matching the title's words gets {:.0%}, and a random token {:.0%}.".format(
        *means.loc["CodiEsp-D", "discnet-re"]
    ),
    "CAML, at {:.0%}, and Ontological Attention's own head, at {:.0%}, are far above chance, but point at the evidence less often "
    "than the title does.".format(
        *(means.loc["CodiEsp-D", model].iloc[0] for model in ("caml", "ontological"))
    ),
    "On Cantemist, the section *diagnóstico* draws about twice its share of attention. And a code's F1 climbs with its "
    "training notes, from almost nothing at one or two.\n\n",
    f"In the live run of DiscNet with Reconciled Embedding on {chapter.notes}, deleting five attended tokens takes a gold code's mean probability from "
    f"{whole:.2f} to {attended:.2f}; deleting five random ones leaves {random:.2f}.",
    f"Of its wrong codes, {distances['discnet-re'][0]:.0%} are siblings of a gold code, against {distances['chance'][0]:.0%} by chance.",
]
if evidence:
    reading.append(
        f"Its most attended token is in a marked span for {evidence['attention']['top_token']:.0%} of gold codes. Matching the "
        f"title's words gets {evidence['title match']['top_token']:.0%}, and a random token {evidence['random']['top_token']:.0%}."
    )
chapter.say(" ".join(reading))

# %% [markdown]
# ## Limits
#
# - A state carries its context, so attention can land beside the word that it has found. That lowers
#   agreement without being a fault.
# - Only word-level attention is shown. DiscNet also attends to sentences, and Ontological Attention's
#   output also reads its ancestors' heads.
# - A note with words deleted is unlike the training notes, and other mentions of the same condition
#   remain in it.
# - A "wrong" code may be the coder's omission. The [next chapter](15_smoking.ipynb) looks at that.
#
# ## Exercises
#
# **1.** At most how many tokens of a note can be keywords of one head?

# %% tags=["solution"]
print(f"Weights sum to 1, so fewer than N / 17: under {1500 / 17:.0f} in a note of 1,500 tokens.")

# %% [markdown]
# **2.** How concentrated is each model's attention? Measure its effective number of tokens,
# $\exp(\text{entropy})$, on twenty dev notes.

# %% tags=["solution"]
for model in ("caml", "ontological", "discnet-re"):
    rows = [case.weights for case in attention.attended(runs[model].coder, dev[:20])]
    print(f"{model}: {np.median([np.exp(-row @ np.log(row + 1e-12)) for row in rows]):.1f}")

# %% [markdown]
# **3.** For one code, delete 1, 5 and 20 of the most attended tokens. When does the code go?

# %% tags=["solution"]
coder = runs["discnet-re"].coder
with chapter.quoting():
    code = surest_code(runs["discnet-re"], note)
    spans, weights = coder.explain(note.text, [code])
    for count in (0, 1, 5, 20):
        text = attention.without_tokens(note.text, spans[np.argsort(-weights[0, 0])[:count]])
        print(f"{count}: {expit(coder.scores([text])[0, coder.labels.column[code]]):.2f}")
