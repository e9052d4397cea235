"""The lines of a spec that answer a stop."""

import json
import re
import shlex
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from medbench.core.findings import Finding, StopError
from medbench.core.options import Options
from medbench.data.source import ALL_FEATURES, NO_GROUP, GroupPattern, Source, by_column


class Remedy(NamedTuple):
    keys: Options
    when: str


NO_PATIENTS = Remedy({"group": NO_GROUP}, "if every row is a different patient")


def grouping(group: str | GroupPattern) -> Remedy:
    return Remedy({"group": group}, "if rows that share a value are one patient")


def dropping(name: str) -> Remedy:
    return Remedy({"drop": (name,)}, "to leave it out")


def keeping(name: str, when: str) -> Remedy:
    return Remedy({"keep": (name,)}, when)


def blanking(name: str, codes: Sequence[str], when: str) -> Remedy:
    return Remedy({"missing": {name: tuple(codes)}}, when)


def drop_or_keep(name: str, keep_when: str) -> tuple[Remedy, Remedy]:
    return dropping(name), keeping(name, keep_when)


def stop(code: str, cause: str, *remedies: Remedy, detail: str = "") -> Finding:
    """A stop that lists the lines which answer it. The likeliest remedy comes first."""
    lines = [
        f"  {spec_line(key, value)}  # {remedy.when}"
        for remedy in remedies
        for key, value in remedy.keys.items()
    ]
    which = "one of these lines" if len(lines) > 1 else "this line"
    message = "\n".join([f"{cause} {detail}".rstrip() + f" Add {which} to the dataset:", *lines])
    return Finding(code, message, "stop", remedies[0].keys, cause)


def as_options(finding: Finding) -> Finding:
    """A stop for the commands that apply a saved model, which take options and no spec."""
    missing = finding.fix.get("missing")
    options = [
        f"--missing {shlex.quote(code if name == ALL_FEATURES else f'{name}={code}')}"
        for name, codes in (missing.items() if isinstance(missing, dict) else ())
        for code in codes[:5]
    ]
    remedy = f" If that means not known, add {escaped(' '.join(options))}" if options else ""
    if "detection_limits" in finding.fix:
        remedy = " Type the limit there, or fit the model with the column under `detection_limits`."
    if "decimal" in finding.fix:
        remedy = " Add --decimal-comma or --decimal-point."
    return replace(finding, message=(finding.cause or finding.message) + remedy)


def raise_stops(origin: str, source: Source, stops: Sequence[Finding]) -> None:
    """A key may occur only once in a spec, so lines that share one are also shown merged."""
    if not stops:
        return
    keys = [key for finding in stops for key in finding.fix]
    closing = ""
    if len(keys) > 1 or any(getattr(source, key) for key in keys):
        for finding in stops:
            source = with_fix(source, finding.fix)
        lines = [f"  {spec_line(key, getattr(source, key))}" for key in dict.fromkeys(keys)]
        closing = "\n".join(["With the first choice each time, those keys come to:", *lines])
    raise StopError(origin, stops, closing=closing)


def with_fix(source: Source, fix: Options) -> Source:
    """Lists grow. A single value, and the codes for all features, are replaced."""
    changes: dict[str, Any] = dict(fix)
    for key, new in fix.items():
        old = getattr(source, key)
        if isinstance(new, tuple):
            changes[key] = tuple(dict.fromkeys((*old, *new)))
        elif isinstance(new, dict) and key in ("missing", "exclude"):
            merged = dict(by_column(old or ()))
            for name, values in new.items():
                kept = () if name == ALL_FEATURES else merged.get(name, ())
                merged[name] = tuple(dict.fromkeys((*kept, *values)))
            changes[key] = {name: values for name, values in merged.items() if values}
    return replace(source, **changes)


def spec_line(key: str, value: object) -> str:
    """JSON is YAML, and quotes every label."""
    plain = asdict(value) if isinstance(value, GroupPattern) else value
    return f"{key}: {escaped(json.dumps(plain, ensure_ascii=False))}"


def escaped(text: str) -> str:
    """With no character that a terminal would obey, or YAML refuse or take for a line's end."""
    return re.sub(r"[^ -~]", lambda x: x[0] if x[0].isprintable() else _escape(x[0]), text)


def _escape(character: str) -> str:
    point = ord(character)
    return f"\\u{point:04x}" if point <= 0xFFFF else f"\\U{point:08x}"
