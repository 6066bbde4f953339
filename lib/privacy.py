"""The one place that decides whether anything from a corpus's notes may be shown."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from data_prep.corpus import Corpus
from data_prep.errors import UserError
from lib.sources import stored_result

WITHHELD = (
    "Not shown: this would quote text that is private or under copyright. "
    "Build with `--show-text` (or set `show_text`) to see it."
)
GPU_ERRORS = ("CUDA error: ", "cuDNN error: ", "CUDA out of memory")


def may_show(corpus: Corpus, show_text: bool) -> bool:
    return show_text or corpus.quotable


def check_destination(corpus: Corpus, out: Path) -> None:
    """`book/results` is committed and published."""
    if corpus.private and out.resolve().is_relative_to(stored_result("").resolve()):
        raise UserError("Nothing made from MIMIC or your own notes is written to book/results.")


def safe_message(error: BaseException, withhold: bool = True) -> str:
    """What may be said of an error. Another library's message can quote its input, so it is left out."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, RuntimeError) and str(error).startswith(
        GPU_ERRORS
    ):  # These speak only of the device.
        first_line = str(error).partition("\n")[0]
        return f"The GPU failed: {first_line} To go without it, use --device cpu."
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    places = ", ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    message = "Its message is withheld, as it could quote private notes." if withhold else str(error)
    return f"{type(error).__name__} at {places}. {message}"


@contextmanager
def errors_withheld(allowed: bool) -> Iterator[None]:
    """Unless text may be shown, turn any unexpected error into one that quotes nothing."""
    try:
        yield
    except (UserError, OSError):
        raise
    except Exception as error:
        if allowed:
            raise
        raise UserError(safe_message(error)) from None


@contextmanager
def output_withheld(allowed: bool) -> Iterator[None]:
    """In a notebook, drop all that the block prints or displays, unless text may be shown."""
    from IPython.display import Markdown, display
    from IPython.utils.capture import capture_output

    if allowed:
        yield
    else:
        with capture_output():
            yield
        display(Markdown(f"*{WITHHELD}*"))


def withhold_notebook_errors() -> None:
    """From now on, an error in any cell of this notebook is stored and reported without its message."""
    from IPython import get_ipython

    def show(shell: Any, kind: type, error: BaseException, *_: object, **__: object) -> None:
        safe = UserError(safe_message(error))
        shell._showtraceback(UserError, safe, [str(safe)])

    def replace(result: Any) -> None:
        if result.error_in_exec:
            result.error_in_exec = UserError(safe_message(result.error_in_exec))

    if shell := get_ipython():
        shell.set_custom_exc((Exception,), show)
        shell.events.register("post_run_cell", replace)
