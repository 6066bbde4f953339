import re
import shutil
import subprocess

import pandas as pd
import pytest

from lib.study.latex import as_latex
from lib.study.results import Results, caption
from lib.study.tables import TABLES


def fullest(name):
    """A table with a mean, a spread and a published figure in every cell."""
    table = TABLES[name]
    cells = {column + suffix: 0.888 for column in table.columns for suffix in ("", " sd", " published")}
    scores = pd.DataFrame({"Seeds": 5, **cells}, pd.Index([row.label for row in table.rows], name="Model"))
    about = caption(table, "mimic3", "paper", {"max_tokens": 9}, True)
    return as_latex(Results(name, about, scores, pd.DataFrame()).layout(), about, name)


def test_a_wide_table_is_cut_into_parts_that_lose_no_cell():
    latex = fullest("discnet-3")
    assert latex.count("0.888") == 10 * 17 * 3 and latex.count(r"\label") == 1


@pytest.mark.slow
def test_every_table_compiles_and_fits_the_page(tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on the PATH")
    body = r"\clearpage".join(map(fullest, TABLES))
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "all.tex").write_text(start + body + r"\end{document}")
    result = subprocess.run(
        ["pdflatex", "-halt-on-error", "all"], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0 and not re.findall("Overfull.*|Float too large.*", result.stdout)
