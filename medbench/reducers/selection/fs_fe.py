"""Feature selection and then feature extraction (Yuan et al.)."""

from dataclasses import dataclass, fields

from medbench.core.arrays import Floats, Texts
from medbench.core.errors import FitError
from medbench.core.method import Needs
from medbench.core.reducer import Reducer
from medbench.core.samples import Columns, Samples
from medbench.core.state import fitted
from medbench.reducers.chain import Chain, fit_chain
from medbench.reducers.pca import PCA, ComponentOptions
from medbench.reducers.selection.mcfs import MCFS, MICOptions


@dataclass(kw_only=True, eq=False)
class FSFE(ComponentOptions, MICOptions, Reducer, tag="fs_fe"):
    """FS-FE: the principal components of the columns that `mcfs` chooses."""

    needs = Needs(missing=True, categories=True, unlabelled=True)
    _needs_labels = True

    chain_: Chain = fitted()

    def _fit(self, data: Samples) -> Columns:
        if not data.n_classes:
            raise FitError("FSFE needs the labels, y.")
        options = {field.name: getattr(self, field.name) for field in fields(MICOptions)}
        steps = MCFS(seed=self.seed, **options), PCA(k=self.k, variance=self.variance)
        self.chain_, output = fit_chain(steps, data)
        self.notes_ += self.chain_.notes()
        return output.columns

    def _transform(self, X: Floats) -> Floats:
        return self.chain_.apply(X)

    def selection(self) -> Texts | None:
        return self.chain_.selection()
