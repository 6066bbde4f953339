"""What `icdbook audit` reports."""

from pathlib import Path
from typing import Any

import pandas as pd

from data_prep.corpus import Corpus
from data_prep.errors import UserError
from lib.analysis.audit import estimates, queue, review
from lib.analysis.audit.smoking import STATUSES

QUEUE_SHOWN = 20


def share_table(shares: dict[str, estimates.Share]) -> pd.DataFrame:
    rows = {
        name: {
            "Cases": f"{estimate.cases:,.0f} of {estimate.of:,.0f}",
            "Share": "" if estimate.share is None else f"{estimate.share:.1%}",
            "95% interval": "" if estimate.share is None else f"{estimate.low:.1%} to {estimate.high:.1%}",
        }
        for name, estimate in shares.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Patients")


def _stated_report(corpus: Corpus, notes: pd.DataFrame) -> tuple[dict[str, Any], str]:
    counts = notes["stated"].value_counts().reindex(STATUSES, fill_value=0)
    content = {
        "documents": notes[["doc_id", "stated", "judgement", "evidence"]].to_dict("records"),
        "stated": counts.to_dict(),
    }
    table = counts.rename_axis(None).to_string()
    return (
        content,
        f"Smoking in {corpus.name}, as the notes state it:\n\n{table}\n\n{estimates.why_not(corpus)}",
    )


def smoking_report(corpus: Corpus, sheet: Path | None) -> tuple[dict[str, Any], str]:
    """The audit as JSON's values, and as text. A sheet is written if it is not there, and else read."""
    if sheet and (reason := estimates.why_not(corpus)):
        raise UserError(f"There are no cases to review. {reason}")
    notes = estimates.audit(corpus)
    if not estimates.can_code_smoking(corpus):
        return _stated_report(corpus, notes)
    shares, counts = estimates.shares(notes), estimates.cross_table(notes)
    content: dict[str, Any] = {
        "documents": notes[["doc_id", "stated", "coded", "judgement", "evidence"]].to_dict("records"),
        "shares": {name: estimate._asdict() for name, estimate in shares.items()},
        "coded_without_mention": int(counts.loc["unmentioned"].iloc[:2].sum()),
    }
    published = " and ".join(f"{share:.0%}" for share in estimates.PUBLISHED.values())
    text = [f"Smoking in {corpus.name}, by note:", counts.to_string(), share_table(shares).to_string()]
    text.append(
        f"On MIMIC-III, Falis et al. estimate {published}. A code with no mention counts in neither share."
    )
    if sheet and not sheet.exists():
        written = review.write_sheet(corpus, notes, sheet)
        content["review"] = f"Wrote {written} cases to {sheet}. Fill in true_status, and run this again."
    elif sheet and (answers := review.read_sheet(corpus, sheet)):
        corrected = review.corrected_shares(notes, answers)
        content["corrected_shares"] = {name: estimate._asdict() for name, estimate in corrected.items()}
        text += [f"Corrected by {len(answers)} reviewed cases:", share_table(corrected).to_string()]
    elif sheet:
        content["review"] = f"No true_status is filled in yet in {sheet}."
    return content, "\n\n".join([*text, *([content["review"]] if "review" in content else [])])


def queue_report(corpus: Corpus, code: str) -> tuple[dict[str, Any], str]:
    code = corpus.code_named(code)
    notes = queue.review_queue(corpus, queue.has_code(corpus, code))
    heading = f"The notes most likely to be miscoded for {code} ({corpus.system.title(code)}):"
    table = notes.head(QUEUE_SHOWN).to_string(index=False, float_format="{:.3f}".format)
    return {"code": code, "queue": notes.to_dict("records")}, f"{heading}\n\n{table}"
