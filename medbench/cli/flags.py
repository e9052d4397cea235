"""Groups of options that commands share, and the parsing of options' values."""

from collections.abc import Callable
from functools import wraps
from inspect import Signature, signature
from typing import Annotated, Any, Literal, TypeVar

from typer import Option

from medbench.core.errors import MedbenchError

T = TypeVar("T")
# Keyword arguments for a function of `workflow`.
Keys = dict[str, Any]

AS_TRAINED = "Default: as in training."


def time_key(columns: list[str] | None) -> str | dict[str, str] | None:
    if not columns or len(columns) == 1:
        return columns[0] if columns else None
    if len(columns) > 3:
        raise MedbenchError(
            "--time takes at most the start, the last contact and the event's date."
        )
    return dict(zip(("from", "to", "event"), columns, strict=False))


def by_column(pairs: list[str] | None, otherwise: str = "") -> dict[str, tuple[str, ...]]:
    """Parses options such as `ward=ICU`. A value alone belongs to `otherwise`."""
    values: dict[str, tuple[str, ...]] = {}
    for pair in pairs or ():
        if "=" not in pair and not otherwise:
            raise MedbenchError(f"'{pair}' needs an equals sign, as in ward=ICU.")
        column, _, value = pair.partition("=") if "=" in pair else (otherwise, "", pair)
        values[column] = (*values.get(column, ()), value)
    return values


def with_options(group: Callable[..., Keys]) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """Gives a command the options of `group`, whose result it then gets as `keys`.

    Typer reads options from a signature alone, and has no way to share them.
    """
    shared = signature(group).parameters

    def decorate(command: Callable[..., T]) -> Callable[..., T]:
        @wraps(command)
        def call(**values: Any) -> T:
            keys = group(**{name: values.pop(name) for name in shared})
            return command(**values, keys=keys)

        stated = [x for x in signature(command).parameters.values() if x.name != "keys"]
        call.__signature__ = Signature([*stated, *shared.values()])  # type: ignore[attr-defined]
        return call

    return decorate


def file_options(
    sheet: Annotated[str | None, Option(help="The sheet of a workbook.")] = None,
    member: Annotated[str | None, Option(help="The file inside a zip.")] = None,
    variable: Annotated[str | None, Option(help="The table in a MATLAB, R or .npz file.")] = None,
    encoding: Annotated[str | None, Option(help="A code page, such as cp1251.")] = None,
    decimal_comma: Annotated[
        bool | None, Option("--decimal-comma/--decimal-point", help="If the mark is ambiguous.")
    ] = None,
    comment: Annotated[str | None, Option(help="Lines that start with this are skipped.")] = None,
    header: Annotated[int | None, Option(min=1, metavar="LINE", help="The header's line.")] = None,
    no_header: Annotated[
        bool, Option("--no-header", help="There is none: columns are c1, c2…")
    ] = False,
    duplicates: Annotated[Literal["mean"] | None, Option(help="Merge repeated genes.")] = None,
) -> Keys:
    return {
        "sheet": sheet,
        "member": member,
        "variable": variable,
        "encoding": encoding,
        "decimal": {None: None, True: ",", False: "."}[decimal_comma],
        "comment": comment,
        "header": False if no_header else header,
        "duplicates": duplicates,
    }


@with_options(file_options)
def new_rows_options(
    keys: Keys,
    force: Annotated[
        bool, Option("--force", help="Go on though a column, or a value, is unlike training's.")
    ] = False,
    id_column: Annotated[str | None, Option("--id", metavar="COLUMN", help=AS_TRAINED)] = None,
    missing: Annotated[
        list[str] | None, Option(metavar="[COLUMN=]CODE", help="A code for a gap.")
    ] = None,
    transpose: Annotated[bool | None, Option(help=f"Samples are columns. {AS_TRAINED}")] = None,
) -> Keys:
    codes = by_column(missing, otherwise="*")
    return keys | {"force": force, "id": id_column, "missing": codes, "transpose": transpose}
