"""Fuzzy min-max networks: classes as unions of boxes, which can be read as rules."""

from medbench.core.classifier import Classifier
from medbench.models.hyperbox.fmnn import FMMCF, FMMGA, FMNN
from medbench.models.hyperbox.fmnn_cluster import FMNNCluster
from medbench.models.hyperbox.gfmm import GFMM
from medbench.models.hyperbox.mss_fmm import MSSFMM
from medbench.models.hyperbox.rfmn import RFMN
from medbench.models.hyperbox.ss_fmm import SSFMM

MODELS: dict[str, type[Classifier]] = {
    "fmnn": FMNN,
    "fmnn_cluster": FMNNCluster,
    "gfmm": GFMM,
    "rfmn": RFMN,
    "fmm_cf": FMMCF,
    "fmm_ga": FMMGA,
    "ss_fmm": SSFMM,
    "mss_fmm": MSSFMM,
}
