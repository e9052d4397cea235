"""The spec's JSON Schema, for editors, built from the same declarations that validate it."""

from collections.abc import Mapping
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import TypeAdapter

from medbench.core.options import Option, alternatives, options_of
from medbench.data.catalogue import CATALOGUE
from medbench.data.source import Source
from medbench.reducers import REDUCERS
from medbench.spec.building import SPEC_MODELS
from medbench.spec.experiment import CV, Experiment, ModelEntry, ReducerEntry

Schema = dict[str, Any]

# Labels and column names such as 1 or true are read as typed.
_TEXT: Schema = {"type": ["string", "number", "boolean"]}
_DOTTED: Schema = {"type": "string", "pattern": r"^\w+(\.\w+)+$"}


def _either(*schemas: Schema) -> Schema:
    return {"anyOf": list(schemas)}


def _one_or_list(schema: Schema) -> Schema:
    return _either(schema, {"type": "array", "items": schema})


def _object(properties: Schema, *required: str, closed: bool = True) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(required),
        "additionalProperties": not closed,
    }


def _value(annotation: Any) -> Schema:
    forms: list[Schema] = []
    for kind, _ in alternatives(annotation):
        if kind in (str, Path):
            forms.append(_TEXT)
        elif get_origin(kind) is tuple:
            forms.append(_one_or_list(_value(get_args(kind)[0])))
        elif get_origin(kind) is dict:
            forms.append({"type": "object", "additionalProperties": _value(get_args(kind)[1])})
        elif is_dataclass(kind):
            forms.append(_either(_object(_properties(kind)), {"type": "string"}))
    if not forms:
        return TypeAdapter(annotation).json_schema()
    return _either(*forms) if len(forms) > 1 else forms[0]


def _property(option: Option) -> Schema:
    default = {} if option.default in (None, ()) else {"default": option.default}
    return {**_value(option.annotation), "description": option.help, **default}


def _properties(declaration: Any) -> Schema:
    return {name: _property(option) for name, option in options_of(declaration).items()}


def _entry(registry: Mapping[str, Any], shared: Schema, *bare_names: str) -> Schema:
    bounds = {key: {"type": "number"} for key in ("from", "to", "step", "num")}
    span = _object(bounds | {"log": {"type": "boolean"}}, "from", "to")
    forms: list[Schema] = [{"enum": [*bare_names, *registry]}, _DOTTED]
    draws = {"type": "integer", "minimum": 1}
    shared = {"as": _TEXT, "per_dataset": {"type": "object"}, "draws": draws, **shared}
    for name, method in registry.items():
        options = _properties(method)
        grid = _object({key: _either(_one_or_list(value), span) for key, value in options.items()})
        keys = {"name": {"const": name}, "tune": grid, "sweep": grid, "params": _object(options)}
        forms.append(_object(options | keys | shared, "name"))
    forms += [_object({"name": {"const": name}, **shared}, "name") for name in bare_names]
    return _either(*forms, _object({"name": _DOTTED, **shared}, "name", closed=False))


def spec_schema() -> Schema:
    cv = _either(_object(_properties(CV)), _properties(CV)["scheme"])
    bands = {"type": "object", "additionalProperties": _one_or_list({"type": "number"})}
    keys = _properties(Source) | {"as": _TEXT, "cv": cv}
    keys["subgroups"] |= _one_or_list(_either(_TEXT, bands))
    dataset = _object(keys)
    step, shared = {"$ref": "#/$defs/step"}, _properties(ReducerEntry)
    chain = {"steps": _one_or_list(step), "as": _TEXT, "per_dataset": {"type": "object"}, **shared}
    properties = _properties(Experiment) | {
        "dataset": _one_or_list(_either({"enum": list(CATALOGUE)}, {"type": "string"}, dataset)),
        "reducer": _one_or_list(_either(step, _object(chain, "steps"))),
        "model": _one_or_list({"$ref": "#/$defs/model"}),
        "cv": cv,
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "medbench spec",
        "$defs": {
            "step": _entry(REDUCERS, shared, "none"),
            "model": _entry(SPEC_MODELS, _properties(ModelEntry)),
        },
        **_object(properties, "dataset", "model"),
    }
