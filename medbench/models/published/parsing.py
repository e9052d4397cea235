"""Reads a term such as `log(crp) * sex=male` into a tree, by recursive descent.

    term       = both {"or" both}            both    = comparison {"and" comparison}
    comparison = sum {"<" sum}               sum     = product {"+" product}
    product    = power {"*" power}           power   = ["-"] atom ["^" power]
    atom       = column ["=" level] | number | function "(" term {"," term} ")" | "(" term ")"

A name may hold spaces and signs, so at each place the longest of the file's names is taken.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import reduce

from medbench.core.errors import FitError, suggestion
from medbench.core.formulas import Formula, columns_in

MAX_LENGTH, MAX_OPERATIONS, MAX_DEPTH = 1_000, 100, 20

_SPELLINGS = {"==": "=", "≠": "!=", "≤": "<=", "≥": ">=", "÷": "/", "²": "2", "³": "3"}
_SPELLINGS |= dict.fromkeys("×·∗:", "*") | dict.fromkeys("−–", "-")
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_QUOTED = re.compile(r"`((?:[^`]|``)*)`|\"([^\"]*)\"|'([^']*)'")
_CALL = re.compile(r"([^\W\d]\w*) ?\(")
_PHRASE = re.compile(r"[^-+*/^<>=!(),×·:&|]*")
_JOINS = re.compile(r" and\b| or\b|[*×·∗:&|+]", re.IGNORECASE)
_LETTER = re.compile(r"[^\W²³]")
# By name and number of arguments.
_FUNCTIONS: dict[tuple[str, int], Callable[..., Formula]] = {
    ("log", 1): lambda x: ("log", x),
    ("ln", 1): lambda x: ("log", x),
    ("log", 2): lambda x, base: ("/", ("log", x), ("log", base)),
    ("log2", 1): lambda x: ("/", ("log", x), ("log", ("number", 2.0))),
    ("log10", 1): lambda x: ("/", ("log", x), ("log", ("number", 10.0))),
    ("exp", 1): lambda x: ("exp", x),
    ("sqrt", 1): lambda x: ("sqrt", x),
    ("abs", 1): lambda x: ("abs", x),
    ("min", 2): lambda x, y: ("min", x, y),
    ("max", 2): lambda x, y: ("max", x, y),
}
_FUNCTION_NAMES = tuple(dict.fromkeys(name for name, _ in _FUNCTIONS))
_GRAMMAR = (
    "A term is never run as code: it may hold columns, levels as in sex=male, numbers,"
    f" + - * / ^, comparisons, and, or, and the functions {', '.join(_FUNCTION_NAMES)}."
)


def tidied(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def term_error(text: str, problem: str) -> FitError:
    shown = text if len(text) <= 80 else f"{text[:80]}…"
    return FitError(f"In the term '{shown}', {problem}")


class Names:
    """A file's columns. Letter case counts only where two of them differ by it alone."""

    def __init__(self, names: Sequence[str]) -> None:
        self.all, self._by_folded = names, dict[str, list[str]]()
        for name in names:
            self._by_folded.setdefault(name.casefold(), []).append(name)
        self.lengths = sorted({len(name) for name in names if name}, reverse=True)

    def find(self, text: str) -> str | None:
        alike = self._by_folded.get(text.casefold(), [])
        return text if text in alike else alike[0] if len(alike) == 1 else None


def parse(text: str, names: Names) -> Formula:
    """The term's tree. Its leaves are ("column", name) and ("level", name, the level as typed)."""
    if len(text) > MAX_LENGTH:
        raise term_error(text, f"there are more than {MAX_LENGTH:,} characters.")
    parser = _Parser(tidied(text), names)
    tree = parser.term()
    if parser.rest:
        raise parser.unreadable()
    if not columns_in(tree):
        raise term_error(text, "there is no column. A constant belongs in `intercept`.")
    return tree


class _Parser:
    def __init__(self, text: str, names: Names) -> None:
        self.text = self.rest = self._from_last_column = text
        self.names, self._depth, self._n_operations, self._multiplied = names, 0, 0, False

    def term(self) -> Formula:
        return self._chain(self._both, r"or\b|\|\|?", "max")

    def _both(self) -> Formula:
        return self._chain(self._comparison, r"and\b|&&?", "*")

    def _comparison(self) -> Formula:
        outer, self._multiplied = self._multiplied, False
        side, tests = self._sum(), list[Formula]()
        while sign := self._take("<=|>=|[<>≤≥]"):
            tests.append((sign, side, side := self._sum()))
        if tests and self._multiplied:
            problem = "add brackets to show what is compared: a * (b > 1), or (a * b) > 1."
            raise term_error(self.text, problem)
        self._multiplied = outer
        return reduce(lambda x, y: ("*", x, y), tests) if tests else side

    def _sum(self) -> Formula:
        return self._chain(lambda: self._chain(self._power, "[*×·∗:/÷]"), "[-+−–]")

    def _chain(self, operand: Callable[[], Formula], signs: str, operation: str = "") -> Formula:
        """Joins operands from the left, by the signs between them or by one `operation`."""
        tree = operand()
        while sign := self._take(signs):
            self._multiplied |= sign == "*"
            tree = (operation or sign, tree, operand())
        return tree

    def _power(self) -> Formula:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise term_error(self.text, f"the nesting is deeper than {MAX_DEPTH}.")
        if not self._column_at(self.rest) and (sign := self._take("[-+−–]")):
            tree: Formula = (sign, ("number", 0.0), self._power())
        else:
            tree = self._atom()
            if exponent := self._take("[²³]"):
                tree = ("^", tree, ("number", float(exponent)))
            elif self._take(r"\^|\*\*"):
                tree = ("^", tree, self._power())
        self._depth -= 1
        return tree

    def _atom(self) -> Formula:
        self._from_last_column = self.rest
        if found := self._column_at(self.rest):
            name, length = found
            self._skip(length)
            if not (sign := self._take("==|!=|[=≠]")):
                return ("column", name)
            level = ("level", name, self._level())
            return level if sign == "=" else ("-", ("number", 1.0), level)
        if number := _NUMBER.match(self.rest):
            self._skip(number.end())
            return ("number", float(number[0]))
        if self._take(r"\("):
            return self._closed(self.term())
        if not (call := _CALL.match(self.rest)) or call[1].lower() not in _FUNCTION_NAMES:
            raise self.unreadable()
        self._skip(call.end())
        arguments = [self.term()]
        while self._take(","):
            arguments.append(self.term())
        if (function := _FUNCTIONS.get((call[1].lower(), len(arguments)))) is None:
            raise term_error(self.text, f"{call[1]} has the wrong number of arguments.")
        return self._closed(function(*arguments))

    def _closed(self, tree: Formula) -> Formula:
        if not self.rest.startswith(")"):
            raise self.unreadable()
        self._skip(1)
        return tree

    def _column_at(self, text: str) -> tuple[str, int] | None:
        """The column that the text starts with, and its length there."""
        if quoted := _QUOTED.match(text):
            name = self.names.find(tidied(_unquoted(quoted)))
            return None if name is None else (name, quoted.end())
        # A column called 2 or log gives way to the number or the function, unless it stands alone.
        call, number = _CALL.match(text), _NUMBER.match(text)
        rival = len(call[1]) if call and call[1].lower() in _FUNCTION_NAMES else 0
        if number and number[0] != self.text and not text[number.end() :].startswith("="):
            rival = number.end()
        for length in (x for x in self.names.lengths if rival < x <= len(text)):
            splits_word = _LETTER.match(text, length - 1) and _LETTER.match(text, length)
            if not splits_word and (name := self.names.find(text[:length])):
                return name, length
        return None

    def _level(self) -> str:
        """A level, such as T1-2 or "III (severe)". It ends where the next factor begins."""
        if quoted := _QUOTED.match(self.rest):
            self._skip(quoted.end())
            return _unquoted(quoted)
        text, depth, end = self.rest, 0, len(self.rest)
        for at, sign in enumerate(text):
            depth += (sign == "(") - (sign == ")")
            ends_argument = self._depth > 1 and (depth < 0 or (depth == 0 and sign == ","))
            join = _JOINS.match(text, at) if at and not depth else None
            if ends_argument or (join and self._starts_factor(join)):
                end = at
                break
        self._skip(end)
        return text[:end].strip()

    def _starts_factor(self, join: re.Match[str]) -> bool:
        after = join.string[join.end() :].lstrip(" &|")
        if join[0] in "*×·∗":
            return bool(after)
        return bool(self._column_at(after) or after.startswith("(") or _CALL.match(after))

    def _skip(self, length: int) -> None:
        self.rest = self.rest[length:].lstrip()

    def _take(self, pattern: str) -> str:
        """Passes an operator, if one of these comes next, and gives its usual spelling."""
        if not (found := re.match(pattern, self.rest, re.IGNORECASE)):
            return ""
        self._n_operations += 1
        if self._n_operations > MAX_OPERATIONS:
            raise term_error(self.text, f"there are more than {MAX_OPERATIONS} operations.")
        self._skip(found.end())
        return _SPELLINGS.get(found[0], found[0])

    def unreadable(self) -> FitError:
        """The error for what comes next: most often, a name that the file does not have."""
        if not self.rest:
            return term_error(self.text, "the end is missing: a value, or a closing bracket.")
        start = self._from_last_column
        if quoted := _QUOTED.match(start):
            name = _unquoted(quoted) if start == self.rest else ""
        else:
            name = start if _CALL.match(start) else _PHRASE.findall(start)[0].strip()
            name = name if _LETTER.match(self.rest) or self.rest[0] == "(" else ""
        hint = suggestion(name, self.names.all)
        if name and (hint.startswith("Did") or not _CALL.match(start)):
            return term_error(self.text, f"the file has no column '{name}'. {hint}")
        return term_error(self.text, f"'{self.rest[:40]}' cannot be read. {_GRAMMAR}")


def _unquoted(quoted: re.Match[str]) -> str:
    return quoted[1].replace("``", "`") if quoted[1] is not None else quoted[2] or quoted[3] or ""
