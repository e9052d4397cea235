"""The models, by the names that specs use. Each class is imported on first use."""

# ruff: noqa: F401
from typing import TYPE_CHECKING

from medbench.models.registry import Registry

if TYPE_CHECKING:
    from medbench.models.auto.auto import Auto
    from medbench.models.baselines.c45.c45 import C45
    from medbench.models.baselines.cox import Cox
    from medbench.models.baselines.knn import KNN
    from medbench.models.baselines.logistic import Logistic
    from medbench.models.baselines.naive_bayes import NaiveBayes
    from medbench.models.baselines.svm.svm import SVM
    from medbench.models.bp.bp import BP
    from medbench.models.dqn.dqn import DQN, NLDQN
    from medbench.models.elm.elm import ELM
    from medbench.models.elm.kernel.kelm import KELM
    from medbench.models.elm.sparse.l1l2_elm import L1L2ELM
    from medbench.models.elm.swarm.pso_elm import PSOELM
    from medbench.models.elm.swarm.pso_kelm import PSOKELM
    from medbench.models.hyperbox.fmnn import FMMCF, FMMGA, FMNN, GFMM, FMNNCluster
    from medbench.models.hyperbox.rfmn import RFMN
    from medbench.models.hyperbox.semi_supervised import MSSFMM, SSFMM
    from medbench.models.lasso.lasso import Lasso

MODELS = Registry(
    auto="models.auto.auto:Auto",
    lasso="models.lasso.lasso:Lasso",
    elm="models.elm.elm:ELM",
    l1l2_elm="models.elm.sparse.l1l2_elm:L1L2ELM",
    kelm="models.elm.kernel.kelm:KELM",
    pso_elm="models.elm.swarm.pso_elm:PSOELM",
    pso_kelm="models.elm.swarm.pso_kelm:PSOKELM",
    bp="models.bp.bp:BP",
    dqn="models.dqn.dqn:DQN",
    nl_dqn="models.dqn.dqn:NLDQN",
    fmnn="models.hyperbox.fmnn:FMNN",
    fmnn_cluster="models.hyperbox.fmnn:FMNNCluster",
    gfmm="models.hyperbox.fmnn:GFMM",
    rfmn="models.hyperbox.rfmn:RFMN",
    fmm_cf="models.hyperbox.fmnn:FMMCF",
    fmm_ga="models.hyperbox.fmnn:FMMGA",
    ss_fmm="models.hyperbox.semi_supervised:SSFMM",
    mss_fmm="models.hyperbox.semi_supervised:MSSFMM",
    svm="models.baselines.svm.svm:SVM",
    knn="models.baselines.knn:KNN",
    logistic="models.baselines.logistic:Logistic",
    cox="models.baselines.cox:Cox",
    naive_bayes="models.baselines.naive_bayes:NaiveBayes",
    c45="models.baselines.c45.c45:C45",
)
# Those that can be fitted to classes alone.
CLASSIFIERS = Registry({name: entry for name, entry in MODELS.data.items() if name != "cox"})
# These read columns of the user's file, so they have a meaning only in a spec.
EXISTING = Registry(
    score="models.published.score:Score", equation="models.published.equation:PublishedEquation"
)

__getattr__ = MODELS.class_named
