"""Methods in words: as a paper would name them, and for `medbench show` and the reference."""

from collections.abc import Callable, Sequence
from typing import Any

from medbench.core.options import Options, options_of
from medbench.spec.building import METHODS
from medbench.spec.experiment import Step
from medbench.spec.values import describe

# Puts the user's columns into words, as in "age and systolic pressure".
Listing = Callable[[Sequence[str]], str]

_MIN_MAX = "fuzzy min-max network"
_SWARM = "a particle swarm (Kennedy and Eberhart 1995)"
_MIC = (
    "correlation-based selection (Hall 1999) with the maximal information coefficient (Reshef et"
    " al. 2011) as the measure of redundancy"
)
_PHRASES = {
    "auto": "an additive regression with a smooth curve for each predictor (Hastie and Tibshirani"
    " 1990) and a kernel term for interactions, whose penalties maximised the marginal likelihood"
    " (MacKay 1992)",
    "elm": "an extreme learning machine (Huang et al. 2006)",
    "l1l2_elm": "an extreme learning machine (Huang et al. 2006) with an elastic-net output layer"
    " (Zou and Hastie 2005)",
    "kelm": "a kernel extreme learning machine (Huang et al. 2012)",
    "pso_elm": f"an extreme learning machine (Huang et al. 2006) with a hidden layer from {_SWARM}",
    "pso_kelm": f"a kernel extreme learning machine (Huang et al. 2012) tuned by {_SWARM}",
    "bp": "a network of one hidden layer trained by backpropagation (Rumelhart et al. 1986)",
    "dqn": "a deep Q-network (Mnih et al. 2015)",
    "nl_dqn": "a double, dueling deep Q-network (Mnih et al. 2015) with an outlier-resistant loss",
    "fmnn": f"a {_MIN_MAX} (Simpson 1992)",
    "fmnn_cluster": f"a clustering {_MIN_MAX} (Simpson 1993)",
    "gfmm": f"a general {_MIN_MAX} (Gabrys and Bargiela 2000)",
    "rfmn": f"a reflex variant of the {_MIN_MAX} (Simpson 1992)",
    "fmm_cf": f"a {_MIN_MAX} (Simpson 1992) pruned by confidence",
    "fmm_ga": f"a {_MIN_MAX} (Simpson 1992) pruned by a genetic algorithm",
    "ss_fmm": f"a semi-supervised variant of the {_MIN_MAX} (Simpson 1993)",
    "mss_fmm": f"a modified semi-supervised variant of the {_MIN_MAX} (Simpson 1993)",
    "svm": "a support vector machine (Cortes and Vapnik 1995)",
    "knn": "a nearest-neighbour classifier (Cover and Hart 1967)",
    "naive_bayes": "a naive Bayes classifier",
    "c45": "a C4.5 decision tree (Quinlan 1993)",
    "anova": "selection by the F statistic of a one-way analysis of variance",
    "variance": "selection of the predictors that varied most",
    "pca": "principal components",
    "rank": "ranks within each sample",
    "log2": "logarithms to base 2",
    "cpm": "log counts per million",
    "cfs": "correlation-based selection (Hall 1999)",
    "mcfs": _MIC,
    "fs_fe": f"principal components after {_MIC}",
    "infogain": "selection by information gain after discretisation (Fayyad and Irani 1993)",
    "relieff": "selection by ReliefF (Kononenko 1994)",
    "hog": "histograms of oriented gradients (Dalal and Triggs 2005)",
    "area": "the logarithm of the image's non-black area",
}
_UPDATES = {"intercept": "intercept", "slope": "intercept and slope"}


def summary_of(method: Any) -> str:
    return str(method.__doc__).splitlines()[0]


def option_rows(declaration: Any) -> list[list[str]]:
    """Each option's name, default, allowed values and meaning."""

    def default(value: Any) -> str:
        if isinstance(value, tuple):
            return ", ".join(map(str, value))
        return "" if value is None else str(value).lower()

    return [
        [name, default(option.default), describe(option.annotation), option.help]
        for name, option in options_of(declaration).items()
    ]


def method_in_words(step: Step, listing: Listing) -> str:
    """A noun phrase for a step that has its defaults filled in. Tuned options are not told."""
    options: dict[str, Any] = step.options
    match step.name:
        case "logistic" | "cox":
            name = "logistic regression" if step.name == "logistic" else "Cox regression"
            return name + _regression_terms(options, listing)
        case "lasso" if options.get("l1_ratio") == 1:
            return "lasso regression (Tibshirani 1996)"
        case "lasso":
            return "elastic-net regression (Zou and Hastie 2005)"
        case "score":
            return f"{listing([options['column']])} as an existing score"
        case "equation" if (updated := _UPDATES.get(options.get("update", ""))) is not None:
            return (
                f"a published equation with its {updated} estimated anew in each training set"
                " (Steyerberg et al. 2004)"
            )
        case "equation":
            return "a published equation with its coefficients unchanged"
        case "embed":
            return _embedding(options)
        case "columns":
            return listing(options.get("use", ())) or "a set of the predictors"
    if step.name not in METHODS:
        return f"the external method {step.name}"
    return _PHRASES.get(step.name) or summary_of(METHODS[step.name]).partition(":")[0].lower()


def _regression_terms(options: Options, listing: Listing) -> str:
    text = " with a ridge penalty" if options.get("penalty") == "l2" else ""
    if options.get("penalty", "l2") in ("none", None):
        text = " without a penalty"
    if isinstance(splines := options.get("splines"), tuple | list) and splines:
        knots = f" of {options['knots']} knots" if "knots" in options else ""
        text += f", with restricted cubic splines{knots} (Harrell 2015) for {listing(splines)}"
    return text


def _embedding(options: Options) -> str:
    network = "DINOv2" if options.get("weights") else "DINOv2-small"
    size = f", resized to {options['size']} pixels a side" if "size" in options else ""
    if options.get("level") is not None:
        size += f" in a window of level {options['level']:g} and width {options['width']:g}"
    return (
        f"the class token and mean patch token that a frozen {network} network (Oquab et al. 2024)"
        f" gave for each whole image{size}"
    )
