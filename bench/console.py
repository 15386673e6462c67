"""Spell out the characters that a console cannot show, such as `α` and `Rₚ` in cp1252."""

import codecs
import io
import re
import sys
import unicodedata

_SIGNS = {
    **{"−": "-", "–": "-", "─": "-", "×": "x", "·": "*", "±": "+/-", "≤": "<=", "≥": ">=", "∞": "inf", "√": "sqrt"},
    **{"‖": "||", "§": "section ", "ᵀ": "^T", "⁻": "^-", "λ": "lambda"},  # Unicode's name for λ is "lamda"
}


def spell_out_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="bench.spell")


def as_printed(text: str) -> str:
    """What standard output will show, for measuring columns."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "bench.spell").decode(encoding)


def _spelt(character: str) -> str:
    if character in _SIGNS:
        return _SIGNS[character]
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, "")):
        return greek[2].lower() if greek[1] == "SMALL" else greek[2].title()
    plain = unicodedata.normalize("NFKC", character).encode("ascii", "backslashreplace").decode()
    return f"_{plain}" if unicodedata.decomposition(character).startswith("<sub>") else plain


def _spell(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(map(_spelt, error.object[error.start : error.end])), error.end


codecs.register_error("bench.spell", _spell)
