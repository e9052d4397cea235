"""The standard classifiers that the papers' methods are measured against."""

from medbench.core.classifier import Classifier
from medbench.models.baselines.c45.c45 import C45
from medbench.models.baselines.knn import KNN
from medbench.models.baselines.logistic import Logistic
from medbench.models.baselines.naive_bayes import NaiveBayes
from medbench.models.baselines.svm.svm import SVM

MODELS: dict[str, type[Classifier]] = {
    "svm": SVM,
    "knn": KNN,
    "logistic": Logistic,
    "naive_bayes": NaiveBayes,
    "c45": C45,
}
