"""The arguments and options that commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from medbench.core.errors import MedbenchError

Spec = Annotated[str, Argument(help="A YAML file, or the name of a shipped config.")]
Jobs = Annotated[int | None, Option(min=1, help="Most workers to use. Default: one a core.")]
Sheet = Annotated[str | None, Option(help="The sheet of a workbook.")]
Member = Annotated[str | None, Option(help="The file inside a zip.")]
Variable = Annotated[str | None, Option(help="The table in a MATLAB, R or .npz file.")]
Encoding = Annotated[str | None, Option(help="A code page, such as cp1251.")]
DecimalComma = Annotated[
    bool | None, Option("--decimal-comma/--decimal-point", help="If the mark is ambiguous.")
]
Missing = Annotated[list[str] | None, Option(help="A spelling of a missing value.")]
Comment = Annotated[str | None, Option(help="Lines that start with this are skipped.")]
Header = Annotated[int | None, Option(min=1, metavar="LINE", help="The header's line.")]
NoHeader = Annotated[bool, Option("--no-header", help="There is none: columns are c1, c2…")]
Label = Annotated[str | None, Option(help="Its name in the tables, if the spec has several.")]
NoReport = Annotated[bool, Option("--no-report", help="Skip the page and figures.")]
Exclude = Annotated[list[str] | None, Option(metavar="COLUMN=VALUE", help="Rows to leave out.")]
Duplicates = Annotated[Literal["mean"] | None, Option(help="Merge repeated genes.")]

# For the commands that apply a saved model.
AS_TRAINED = "Default: as in training."
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model that `fit` saved.")]
Force = Annotated[bool, Option("--force", help="Go on though a column is unlike training's.")]
Ids = Annotated[str | None, Option("--id", metavar="COLUMN", help=AS_TRAINED)]
Group = Annotated[str | None, Option(metavar="COLUMN", help=f"The patient. {AS_TRAINED}")]
Codes = Annotated[list[str] | None, Option(metavar="[COLUMN=]CODE", help="A code for a gap.")]
Transposed = Annotated[bool | None, Option(help=f"Samples are columns. {AS_TRAINED}")]


def by_column(pairs: list[str] | None, otherwise: str = "") -> dict[str, tuple[str, ...]]:
    """From options such as `ward=ICU`. A value alone belongs to `otherwise`."""
    values: dict[str, tuple[str, ...]] = {}
    for pair in pairs or ():
        if "=" not in pair and not otherwise:
            raise MedbenchError(f"'{pair}' needs an equals sign, as in ward=ICU.")
        column, _, value = pair.partition("=") if "=" in pair else (otherwise, "", pair)
        values[column] = (*values.get(column, ()), value)
    return values


def decimal_mark(comma: bool | None) -> Literal[".", ","] | None:
    return None if comma is None else "," if comma else "."
