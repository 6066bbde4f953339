"""A user's text, made safe for one line of a terminal or one cell of a spreadsheet."""


def one_line(text: str) -> str:
    """Without line breaks, and without the control characters that a terminal obeys and a workbook refuses."""
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())
