"""One question of the stored study as a part of a page: its verdict, its figure and the scores behind it."""

from lib import plots
from lib.book.chapter import Chapter
from lib.study.findings import further_gains, in_words
from lib.study.questions import QUESTIONS
from lib.study.scorecard import scorecard, scores_by_run


def show_question(chapter: Chapter, key: str) -> None:
    row = scorecard(key).loc[key]
    chapter.say(f"**{row['Question']}** {in_words(row)}")
    scores = scores_by_run(QUESTIONS[key])
    means = [f"{sum(runs) / len(runs):.3f}" for runs in scores.values()]
    gain = "their difference" if len(means) == 2 else "the least favourable of the first model's gains"
    chapter.figure(
        plots.question(row, scores),
        f"Above, each dot is one run's test score, and the means are {', '.join(means[:-1])} and {means[-1]}. "
        f"Below is {gain}. Look at whether its interval reaches zero, and whether it reaches the "
        "paper's tick.",
        f"The scores of each run, and the gain with its interval. The verdict is: {row['Verdict']}.",
        row["Corpus"],
    )
    chapter.say(further_gains(key))
