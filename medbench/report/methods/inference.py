"""The measures, their intervals and the tests, in prose. Each adaptation is told in a clause."""

from collections.abc import Iterator

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.runs import Analysis
from medbench.analysis.sites import across_sites
from medbench.report.wording import counted, in_words, metric_name
from medbench.stats import nested
from medbench.stats import sampling_variance as factors

_TESTS = {
    "DeLong": "DeLong's test (DeLong et al. 1988)",
    "McNemar": "McNemar's exact test (McNemar 1947)",
    "McNemar (class-weighted)": "McNemar's exact test (McNemar 1947), weighted by class",
    "between-site t": "a paired t test between sites",
}
_PAIRED = "a paired test on the patients' contributions, with a variance found in the same way"
_SCALES = {"auc": " (on the probit scale)", "oe_ratio": " (on the log scale)"}


def measure_sentences(cohorts: list[CohortResult]) -> Iterator[str]:
    timed = any(x.outcome.times is not None for x in cohorts)
    concordance = " and by Harrell's C (Harrell 2015)" * timed
    yield (
        "Discrimination was measured by the area under the receiver operating characteristic curve"
        f" (AUC){concordance}, and classification by sensitivity,"
        " specificity and predictive values."
    )
    if any(cell.has_probabilities for cohort in cohorts for cell in cohort.ranked):
        more = " and log loss"
        if any(cohort.outcome.positive is not None for cohort in cohorts):
            more = (
                ", by the calibration curve, its slope and the ratio of observed to expected events"
                " (Van Calster et al. 2019), and by net benefit (Vickers and Elkin 2006)"
            )
        yield f"Risks were judged by the Brier score{more}."
    if any(cohort.outcome.positive is None for cohort in cohorts):
        yield "With several classes, a measure is the unweighted mean of each against the rest."
    if any(x.design.n_splits > 1 and x.design.scheme != "leave-one-out" for x in cohorts):
        yield "The overall AUC is a mean over splits; other measures pool the test predictions."
    yield from _intervals(cohorts)


def _intervals(cohorts: list[CohortResult]) -> Iterator[str]:
    yield (
        "The 95% confidence intervals rest on the variation between patients. Those of proportions"
        " are Wilson's (Wilson 1927), at the effective sample size. That of the AUC takes DeLong's"
        " variance (DeLong et al. 1988) to the probit scale, and holds it at three quarters or more"
        " of what normally distributed scores would give."
    )
    resampled = [x for x in cohorts if x.design.scheme != "test set"]
    refitted = [x for x in resampled if x.record.nested_folds is not None]
    if refitted:
        yield (
            "As each patient also helps to train the models that test the others, cross-validated"
            " variances were multiplied by a factor from nested cross-validation (Bates et al."
            f" 2023), with {nested.FOLDS} random folds dealt {nested.REPEATS} times. We adapted it"
            " to the AUC, to sensitivity and specificity, and to paired differences; other measures"
            " took the factor of the AUC or of balanced accuracy. Its lower bound of 1 was raised"
            f" to {factors.WEAK_NESTED_FLOOR:g} for models near chance."
        )
    if len(refitted) < len(resampled):
        existing = any(x.predictions.n_terms is not None for y in resampled for x in y.ranked)
        yield (
            "As each patient also helps to train the models that test the others, cross-validated"
            f" variances {'elsewhere ' * bool(refitted)}were taken between splits if that was"
            f" larger, and multiplied by a factor that falls from {factors.WEAK_FACTOR:g} to"
            f" {factors.CLEAR_FACTOR:g} as a model's lead over chance grows from"
            f" {factors.WEAK_SIGNAL} to {factors.CLEAR_SIGNAL} standard errors"
            f"{', and to 1 for an existing score' * existing}. That factor is medbench's own, and"
            " was set by simulation."
        )
    if any(x.design.scheme == "sites" for x in resampled):
        yield (
            "With sites left out in turn, the variance was at least that between sites, corrected"
            " for their shared training data (Nadeau and Bengio 2003)."
        )
    if any(x.design.n_repeats > 1 and x.design.scheme != "sites" for x in resampled):
        yield "Variances are those of a single repeat, since repeats reuse the same patients."


def comparison_sentences(analysis: Analysis, cohorts: list[CohortResult]) -> Iterator[str]:
    yield from _comparisons(cohorts, analysis.run.reference)
    if any(x.internal or (x.record.frozen and x.record.frozen.development) for x in cohorts):
        yield (
            "The interval of the change from development to validation combines those of the two"
            " cohorts, which were taken as independent (Zou and Donner 2008)."
        )
    yield from _added_value(cohorts)
    if any(x.record.participants and x.record.participants.subgroups for x in cohorts):
        yield "Subgroups with enough events were compared by Cochran's Q (Cochran 1954)."
    yield from _sites(cohorts)
    if any(cohort.importance for cohort in cohorts):
        yield (
            "A predictor's importance is the fall in performance when its values are shuffled among"
            " held-out patients (Breiman 2001)."
        )
    if across := analysis.across:
        ranks = "Friedman's test with Nemenyi's critical difference, and " * bool(across.friedman)
        yield (
            f"Across datasets we used {ranks}Wilcoxon's signed-rank test (Demšar 2006), adjusted by"
            " Holm's method (Holm 1979)."
        )
    if count := len(cohorts[0].record.cells[0].permuted_keys):
        yield (
            f"The whole analysis was rerun on {counted(count, 'permutation')} of the outcomes"
            " (Ojala and Garriga 2010)."
        )


def _comparisons(cohorts: list[CohortResult], reference: str | None) -> Iterator[str]:
    used = {x.comparison.test for y in cohorts for x in y.contrasts} - {""}
    if not (tests := sorted({_TESTS.get(name, _PAIRED) for name in used})):
        return
    metrics = in_words(sorted({metric_name(cohort.metric) for cohort in cohorts}))
    rival = "the best one" if reference is None else f"the reference, “{reference}”,"
    yield f"Models were compared with {rival} on {metrics} by {', or by '.join(tests)}."
    if reference is not None:
        yield "These p-values were adjusted by Holm's method (Holm 1979)."
    else:
        yield (
            "These p-values were adjusted for their number and for the choice of the best model, by"
            " simulating the models' joint normal errors."
        )
    yield (
        "The best model's performance was also corrected for that choice by the bootstrap"
        " (Tsamardinos et al. 2018), drawing patients. It was kept no higher, and its interval no"
        " narrower, than before the correction."
    )


def _added_value(cohorts: list[CohortResult]) -> Iterator[str]:
    counts = {x: sum(test.p is not None for test in x.record.added_tests) for x in cohorts}
    if not (tested := [cohort for cohort in cohorts if counts[cohort]]):
        return
    by_times = "the partial likelihood of all the follow-up (Lin and Wei 1989)"
    models = {"logistic regression" if x.outcome.times is None else by_times for x in tested}
    yield (
        "Whether further predictors added information was tested among the training patients by"
        f" Rao's score test with a robust variance (Boos 1992), in {' or '.join(sorted(models))}."
        " The reference's numeric predictors had three-knot restricted cubic splines, and the added"
        " ones were linear."
    )
    if by_times in models:
        yield "As an adaptation for follow-up, we took the ordinary score statistic if smaller."
    references = (x.reference for cohort in tested for x in cohort.contests)
    if any(x and x.predictions.n_terms is not None and x.has_probabilities for x in references):
        yield "A reference that was itself a risk entered as its log odds."
    if any(x.data.missing for x in tested):
        yield (
            "For that test, missing values took the median or commonest category, and their"
            " indicators were adjusted for."
        )
    if any(x.record.aggregate for x in tested):
        yield "Its terms were averaged over each patient's records."
    if max(counts.values()) > 1:
        yield "Its p-values were adjusted over the sets of predictors by Holm's method (Holm 1979)."


def _sites(cohorts: list[CohortResult]) -> Iterator[str]:
    summaries = [across_sites(x, x.main) for x in cohorts if x.ranked]
    if names := dict.fromkeys(name for x in summaries for name in x.pooled):
        measures = in_words([metric_name(x) + _SCALES.get(x, "") for x in names])
        yield (
            f"We pooled the sites' {measures} by random-effects meta-analysis, with I², an"
            " iterative between-site variance (Paule and Mandel 1982) and a t interval (Hartung and"
            " Knapp 2001) whose scale was held at 1 or more."
        )
    if any(x.predicted for x in summaries):
        yield (
            "For a new site we give a 95% prediction interval (Higgins et al. 2009), using that"
            " variance in place of DerSimonian and Laird's."
        )
