"""What a command may replace: only an earlier output of its kind, for the same model and cohort."""

from collections.abc import Callable, Collection
from itertools import count
from pathlib import Path

from medbench.core.errors import MedbenchError, listing
from medbench.core.findings import Finding
from medbench.records.run import Cohort, Run
from medbench.storage.saved_model import SavedModel, is_saved_model, load_model
from medbench.storage.store import Store

_ELSEWHERE = "Move it away, or choose another"


def _model_at(path: Path, option: str, is_alike: Callable[[SavedModel], bool]) -> SavedModel | None:
    if not path.exists():
        return None
    if not (path.is_file() and is_saved_model(path)):
        raise MedbenchError(f"{path} exists and is not a saved model. Choose another {option}.")
    if not is_alike(earlier := load_model(path)):
        raise MedbenchError(f"{path} holds {earlier.title}. {_ELSEWHERE} {option}.")
    return earlier


def earlier_model(path: Path, dataset: str) -> SavedModel | None:
    """The model that `fit` would replace. Refuses a recalibrated one, or one of other patients."""
    return _model_at(
        path, "--out", lambda x: x.provenance.dataset == dataset and not x.recalibrated_on
    )


def check_holds_no_other_copy(path: Path, copy: SavedModel, original: Path) -> None:
    _model_at(
        path, "--recalibrate", lambda x: x.title == copy.title and not path.samefile(original)
    )


def set_aside(path: Path, earlier: SavedModel | None, new: SavedModel) -> list[Finding]:
    """Keeps another method's model of the same patients under a free name, and says so."""
    if earlier is None or earlier.title == new.title:
        return []
    names = (path.with_name(f"{path.stem}.{number}{path.suffix}") for number in count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    return [Finding("set_aside", f"{path.name} held {earlier.title}. That is now {kept.name}.")]


def check_holds_no_other_run(store: Store, name: str, datasets: Collection[str]) -> None:
    """A spec may change freely, so another run is one that shares neither its name nor any data."""
    if (earlier := store.last_run()) is None:
        return
    if earlier.cohorts[0].frozen is not None or (
        earlier.name != name and not any(x.dataset in datasets for x in earlier.cohorts)
    ):
        raise _holds(store, earlier)


def check_holds_no_other_validation(store: Store, cohort: Cohort) -> None:
    earlier = store.last_run()
    if earlier is None and store.finished_keys():
        raise MedbenchError(f"{store.folder} holds a run's results. Choose another --out.")
    if earlier is not None and _validation(earlier.cohorts[0]) != _validation(cohort):
        raise _holds(store, earlier)


def _validation(cohort: Cohort) -> tuple[str | None, ...]:
    if (model := cohort.frozen) is None:
        return ()
    return cohort.name, cohort.cells[0].name, model.dataset, model.recalibrated_on


def _holds(store: Store, run: Run) -> MedbenchError:
    what = f"the validation of {run.name}"
    if run.cohorts[0].frozen is None:
        what = f"a run's results, on {listing([cohort.name for cohort in run.cohorts])}"
    return MedbenchError(f"{store.folder} holds {what}. {_ELSEWHERE} --out.")
