"""The methods, sentence by sentence, and the works that they cite."""

import ast
import re
import tomllib
from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from medbench.core.options import options_of
from medbench.core.shipped import PACKAGE
from medbench.report.document import compose
from medbench.report.renderers.markdown import render_markdown
from medbench.report.sections.methods import methods_sentences
from medbench.spec.building import METHODS
from medbench.spec.experiment import CV, Step, Threshold
from medbench.spec.prose import method_in_words
from tests.report.fixed import LEAKY, analysis_of, cell, margins

GOOD, CLOSE = cell("good", margins(10)), cell("close", margins(11, seed=1))
POOR, COIN = cell("poor", margins(35, seed=2)), cell("coin", margins(50, seed=3))


def methods(*cells, **fields):
    return list(methods_sentences(analysis_of({"cells": cells or [GOOD], **fields})))


def test_permutations_are_stated():
    shuffles = [margins(50, seed) for seed in range(9)]
    good = cell("good", margins(10), permuted=shuffles)
    assert "rerun on 9 permutations of the outcomes" in " ".join(methods(good))


def test_a_leaky_cell_is_marked_and_never_leads():
    cells = [POOR, cell("perfect", margins(0), LEAKY)]
    text = render_markdown(compose(analysis_of({"cells": cells}), "files").blocks)
    assert "| anova + perfect (leaky) | 100.0" in text
    assert "anova + perfect (leaky): leaky: the reducer saw the test rows" in text
    assert "“anova” was fitted before cross-validation" in " ".join(methods(*cells))


def test_ranks_across_datasets_count_an_external_test_once():
    cohorts = [{"name": f"d{x} (external)", "cells": [GOOD, POOR, COIN]} for x in range(6)]
    again = {"name": "other", "dataset": "d0 (external)", "cv": CV(scheme="fixed")}
    analysis = analysis_of(*cohorts, cohorts[0] | again)
    assert "Across datasets we used Friedman's test" in " ".join(methods_sentences(analysis))


def test_the_methods_are_prose_and_the_settings_are_in_a_table():
    cells = [GOOD, cell("tuned", margins(12), step=Step("knn", tune={"k": [1, 9]}))]
    sentences = methods(*cells)
    assert sentences[0] == "Models were developed in 200 patients."
    assert "Performance was estimated by stratified 5-fold cross-validation." in sentences
    text = " ".join(sentences)
    assert "2 models: “good”, a nearest-neighbour classifier (Cover and Hart 1967); “tuned”" in text
    assert "Tuned settings were chosen by accuracy, in cross-validation with up to 5 folds" in text
    assert "falls from 2.5 to 1.5" in text and "medbench's own" in text and "Bates" not in text
    assert not re.search(r"[=`_\[]", text)
    page = render_markdown(compose(analysis_of({"cells": cells}), "files").blocks)
    assert "| good | knn | k = 3 |" in page and "| tuned | knn | k tuned over 1, 9 |" in page
    assert page.index("## References") < page.index("- Tsamardinos I,") > page.rindex("|")


def test_every_citation_in_the_source_has_its_reference_and_none_is_spare():
    files = [*(PACKAGE / "report/methods").glob("*.py"), PACKAGE / "spec/prose.py"]
    trees = (ast.walk(ast.parse(x.read_text("utf-8"))) for x in files)
    texts = [x.value for x in chain(*trees) if isinstance(x, ast.Constant)]
    source = " ".join(x for x in texts if isinstance(x, str))
    cited = set(re.findall(r"(?:\(|; )([^();]+ (?:19|20)\d\d)(?=[);])", source))
    works = tomllib.loads((PACKAGE / "report/methods/references.toml").read_text("utf-8"))
    assert cited == set(works)
    assert all(words[-4:] in work and words.split()[0] in work for words, work in works.items())


@pytest.mark.parametrize("name", METHODS)
def test_every_method_has_a_phrase(name):
    options = {key: x.default for key, x in options_of(METHODS[name]).items()} | {"column": "x"}
    assert re.fullmatch(r"[^=`_{]+", method_in_words(Step(name, options), " and ".join))


@pytest.mark.parametrize(
    ("cv", "words"),
    [
        (CV(folds=4, stratify=False), "by 4-fold cross-validation."),
        (CV(scheme="holdout", folds=1, test_size=0.3), "stratified random hold-out of 30% of the"),
        (CV(scheme="loo", folds=200), "leave-one-patient-out cross-validation."),
        (CV(scheme="loo", folds=2, by="site"), "leave-one-site-out cross-validation."),
        (CV(scheme="fixed"), "in a separate test set of 200 patients."),
        (CV(folds=5, labelled=(0.1,)), "keeping 10% of the training labels."),
    ],
)
def test_the_scheme_is_stated_as_it_ran(cv, words):
    assert words in " ".join(methods(cv=cv))


@pytest.mark.parametrize(
    ("settings", "sentence"),
    [
        ({"calibrate": True}, "were turned into risks by Platt scaling"),
        ({"threshold": "youden"}, "at the cut-off of largest Youden's index"),
        ({"threshold": 0.2}, "classified as positive from a risk of 20%."),
        ({"threshold": Threshold(specificity=0.9)}, "for a specificity of 90% or more in"),
        ({"class_weight": "balanced"}, "weighted inversely to their size in the model"),
        ({"reducer": replace(LEAKY, fit_on="train")}, "Its input was selection by the F statistic"),
    ],
)
def test_each_setting_has_its_sentence(settings, sentence):
    assert sentence in " ".join(methods(cell("m", margins(10), **settings)))
    assert sentence not in " ".join(methods(cell("m", margins(10))))


def test_comparisons_with_the_reference_are_adjusted_by_holms_method():
    others = [cell(f"m{x}", margins(x, seed=x)) for x in (21, 24, 27, 30)]
    (cohort,) = analysis_of({"cells": [POOR, *others]}, reference="poor").cohorts
    raw, adjusted = np.array([(x.comparison.p, x.p_adjusted) for x in cohort.contrasts]).T
    assert adjusted == pytest.approx(multipletests(raw, method="holm")[1])
    assert (adjusted > raw).any()
