import pytest

from medbench.core.errors import SpecError
from medbench.spec.loading import load_experiment


def test_an_empty_name_of_a_dataset_is_told(tmp_path):
    (tmp_path / "s.yaml").write_text("dataset:\n  name:\nmodel: knn")
    with pytest.raises(SpecError, match="`name` is empty"):
        load_experiment(tmp_path / "s.yaml")
