"""The models, by the names that specs use."""

from medbench.core.classifier import Classifier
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
from medbench.models.hyperbox.mss_fmm import MSSFMM
from medbench.models.hyperbox.rfmn import RFMN
from medbench.models.hyperbox.ss_fmm import SSFMM
from medbench.models.lasso.lasso import Lasso

MODELS: dict[str, type[Classifier]] = {
    "auto": Auto,
    "lasso": Lasso,
    "elm": ELM,
    "l1l2_elm": L1L2ELM,
    "kelm": KELM,
    "pso_elm": PSOELM,
    "pso_kelm": PSOKELM,
    "bp": BP,
    "dqn": DQN,
    "nl_dqn": NLDQN,
    "fmnn": FMNN,
    "fmnn_cluster": FMNNCluster,
    "gfmm": GFMM,
    "rfmn": RFMN,
    "fmm_cf": FMMCF,
    "fmm_ga": FMMGA,
    "ss_fmm": SSFMM,
    "mss_fmm": MSSFMM,
    "svm": SVM,
    "knn": KNN,
    "logistic": Logistic,
    "cox": Cox,
    "naive_bayes": NaiveBayes,
    "c45": C45,
}
# Those that can be fitted to classes alone.
CLASSIFIERS = {name: model for name, model in MODELS.items() if not model.requires_times}
