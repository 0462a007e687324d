"""Spell letters and signs that pdfLaTeX lacks, with no package and in its default font encoding."""

import unicodedata
from functools import cache

_GREEK = {
    letter: f"\\{name.title() if letter.isupper() else name}"
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
    if (name := unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda"))
}
_LIKE_LATIN = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True))
_MATH = {
    **_GREEK,
    "ο": "o",
    "ς": r"\varsigma",
    "ϑ": r"\vartheta",
    "ϕ": r"\phi",
    "ϵ": r"\epsilon",
    "µ": r"\mu",
    "−": "-",
    "′": "'",
    "±": r"\pm",
    "×": r"\times",
    "·": r"\cdot",
    "≤": r"\leq",
    "≥": r"\geq",
    "≈": r"\approx",
    "≠": r"\neq",
    "→": r"\rightarrow",
    "←": r"\leftarrow",
    "↔": r"\leftrightarrow",
    "↑": r"\uparrow",
    "↓": r"\downarrow",
    "∞": r"\infty",
    "∫": r"\int",
    "∑": r"\sum",
    "∂": r"\partial",
    "√": r"\surd",
    "∈": r"\in",
    "∼": r"\sim",
    "†": r"^\dagger",
    "‡": r"^\ddagger",
    "ℓ": r"\ell",
    "∆": r"\Delta",
    "∇": r"\nabla",
    "★": r"\star",
}
# The encoding T1 has these, and LaTeX can borrow from it one letter at a time.
_IN_T1 = {
    "ð": "dh",
    "Ð": "DH",
    "þ": "th",
    "Þ": "TH",
    "đ": "dj",
    "Đ": "DJ",
    "ŋ": "ng",
    "Ŋ": "NG",
    "„": "quotedblbase",
    "«": "guillemotleft",
    "»": "guillemotright",
    "‹": "guilsinglleft",
    "›": "guilsinglright",
    "‚": "quotesinglbase",
}
_DRAWN = {
    "ħ": r"$\hbar$",
    "Ħ": r"\mbox{\rlap{--}H}",
    "ŧ": r"\mbox{\rlap{-}t}",
    "Ŧ": r"\mbox{\rlap{--}T}",
    "ĸ": r"\textsc{k}",
    "ʻ": "{`}",
    "ʼ": "{'}",
    "‐": "-",
    "\u200b": "",
    "\u200e": "",
    "\u200f": "",
    "\ufeff": "",
}
# Each mark as a text accent, which fits on a bare letter only, and as a math accent, which fits on anything.
_ABOVE = {
    "\u0300": ("`", "grave"),
    "\u0301": ("'", "acute"),
    "\u0302": ("^", "hat"),
    "\u0303": ("~", "tilde"),
    "\u0304": ("=", "bar"),
    "\u0306": ("u", "breve"),
    "\u0307": (".", "dot"),
    "\u0308": ('"', "ddot"),
    "\u030a": ("r", "mathring"),
    "\u030b": ("H", "ddot"),
    "\u030c": ("v", "check"),
    "\u0342": ("~", "tilde"),
}
_AROUND = {
    "\u0309": r"$\mathop{\mbox{%s}}\limits^{\smash{\mbox{\tiny,}}}$",  # hook
    "\u0313": "{'}%s",  # the smooth breathing
    "\u0314": "{`}%s",  # the rough breathing
    "\u031b": r"\mbox{%s\kern-.12em\raise-.2ex\hbox{'}\kern-.08em}",  # horn
    "\u0323": r"\d{%s}",
    "\u0326": r"\textcommabelow{%s}",
    "\u0327": r"\c{%s}",
    "\u0328": r"\UseTextAccent{T1}{\k}{%s}",
    "\u0331": r"\b{%s}",
    "\u0345": r"%s$_\iota$",
}


@cache
def spelled(letter: str) -> str:
    """Spell one letter, with any marks that follow it. Other scripts stay as they are, for XeLaTeX and LuaLaTeX."""
    if letter in _MATH:
        return f"${_MATH[letter]}$"
    if letter in _IN_T1:
        return rf"\UseTextSymbol{{T1}}{{\{_IN_T1[letter]}}}"
    if (plain := _LIKE_LATIN.get(letter, _DRAWN.get(letter))) is not None:
        return plain
    base, *marks = list(unicodedata.normalize("NFD", letter))
    is_known = (base.isalpha() and base < "\u0250") or base in _MATH or base in _LIKE_LATIN
    if not marks or not is_known or not all(mark in _ABOVE or mark in _AROUND for mark in marks):
        return letter
    if len(letter) == 1 and letter < "\u0180" and "\u0328" not in marks:
        return letter  # LaTeX composes these itself
    return _accented(base, marks)


def _accented(base: str, marks: list[str]) -> str:
    is_dotless = base == "i" and any(mark in _ABOVE or mark == "\u0309" for mark in marks)
    text, is_bare = r"\i{}" if is_dotless else spelled(base), base not in _MATH
    for mark in sorted(marks, key=lambda mark: mark not in _ABOVE):
        if mark in _ABOVE:
            in_text, in_math = _ABOVE[mark]
            text = rf"\{in_text}{{{text.removesuffix('{}')}}}" if is_bare else rf"$\{in_math}{{\mbox{{{text}}}}}$"
        else:
            text = _AROUND[mark] % text
        is_bare = False
    return text
