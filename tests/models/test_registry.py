"""The registries, which import each method on first use."""

import subprocess
import sys

import pytest

from medbench import models, reducers
from medbench.models import CLASSIFIERS, MODELS
from medbench.reducers import REDUCERS


def test_each_class_can_be_imported_from_its_package():
    for package, registry in ((models, MODELS), (reducers, REDUCERS)):
        assert all(getattr(package, x.__name__) is x for x in registry.values())
    with pytest.raises(ImportError):
        from medbench.models import PCA  # noqa: F401


def test_the_classifiers_are_the_models_that_need_no_times():
    assert list(CLASSIFIERS) == [name for name, x in MODELS.items() if not x.requires_times]


def test_one_model_imports_no_other():
    code = "import sys; from medbench.models import KNN; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    ours = {x.rpartition(".")[2] for x in loaded if x.startswith("medbench.models.")}
    assert ours == {"registry", "baselines", "knn"}
