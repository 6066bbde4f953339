"""One notebook in its three forms: a page of the book, a file that is downloaded alone, and a student's copy.

A notebook's source is plain Markdown, with links that work in a checkout, so that it reads rightly in JupyterLab.
"""

import ast
import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from lib.book.exercises import solved_code, starting_code

PRESENTATION = tuple(
    f"chapter.{name}(" for name in ("say", "source", "file", "claims", "study_table", "stored_table")
)
LOCAL_LINK = re.compile(r"\[([^\[\]]+)\]\((?!https?:)[^()\s]+\.(?:md|ipynb)(?:#[\w-]+)?\)")


def _rewrite_prose(notebook: NotebookNode, pattern: str | re.Pattern[str], replacement: str) -> None:
    """In the Markdown cells, and in the Markdown that cells have displayed."""
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = re.sub(pattern, replacement, cell.source)
        for data in (output.get("data", {}) for output in cell.get("outputs", ())):
            if "text/markdown" in data:
                data["text/markdown"] = re.sub(pattern, replacement, data["text/markdown"])


def _beside_the_pages(notebook: NotebookNode) -> None:
    """In a checkout the book's pages are in another folder."""
    _rewrite_prose(notebook, r"\]\(\.\./book/", "](")


def _is_solution(cell: NotebookNode) -> bool:
    return "solution" in cell.metadata.get("tags", ())


def _without_paths(source: str) -> str:
    assignments = (statement for statement in ast.parse(source).body if isinstance(statement, ast.Assign))
    return "\n".join(
        ast.unparse(statement)
        for statement in assignments
        if not Path(str(ast.literal_eval(statement.value))).is_absolute()
    )


def _publish_code(cell: NotebookNode) -> None:
    tags = cell.metadata["tags"]
    cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    if "injected-parameters" in tags:
        cell.source = _without_paths(cell.source)
    if "parameters" in tags or "injected-parameters" in tags:
        tags.append("remove-cell")
    elif "solution" in tags:
        tags.append("hide-cell")
        cell.source = solved_code(cell.source)
        cell.metadata["mystnb"] = {
            "code_prompt_show": "Show the solution",
            "code_prompt_hide": "Hide the solution",
        }
    elif all(ast.unparse(statement).startswith(PRESENTATION) for statement in ast.parse(cell.source).body):
        tags.append("remove-input")


def for_publication(notebook: NotebookNode) -> NotebookNode:
    """Without local paths, warnings or timings, and with set-up and solutions folded away."""
    notebook.metadata = {name: notebook.metadata[name] for name in ("kernelspec", "language_info")}
    cells: list[NotebookNode] = []
    for cell in notebook.cells:
        cell.metadata = {"tags": cell.metadata.get("tags", [])}
        if cell.cell_type == "code":
            _publish_code(cell)
        elif _is_solution(cell):  # The explanation folds away with the code before it.
            cells[-1].outputs.append(nbformat.v4.new_output("display_data", {"text/markdown": cell.source}))
            continue
        cells.append(cell)
    notebook.cells = cells
    _beside_the_pages(notebook)
    return notebook


def for_download(notebook: NotebookNode) -> NotebookNode:
    """A notebook on its own has no other page to link to, so such a link becomes its words."""
    _rewrite_prose(notebook, LOCAL_LINK, r"\1")
    return notebook


def for_students(notebook: NotebookNode) -> NotebookNode:
    """Each solution becomes a starting cell, and its explanation goes."""
    notebook.cells = [cell for cell in notebook.cells if cell.cell_type == "code" or not _is_solution(cell)]
    for cell in filter(_is_solution, notebook.cells):
        cell.source, cell.metadata = starting_code(cell.source), NotebookNode()
    _beside_the_pages(notebook)
    return notebook
