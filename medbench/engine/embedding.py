"""Runs a leading `embed` ahead of the other steps, since it alone needs the original images."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from medbench.core.arrays import Floats
from medbench.core.errors import DataError, FitError
from medbench.core.originals import Originals
from medbench.core.samples import Samples
from medbench.engine.pipeline import Pipeline
from medbench.reducers.chain import Chain
from medbench.reducers.image.embed import Embed
from medbench.reducers.image.weights import find_weights
from medbench.spec.building import build_reducer
from medbench.spec.experiment import Step


def embeds(step: Step) -> bool:
    return step.name == Embed.tag


def check_embedding(steps: Sequence[Step]) -> None:
    if any(map(embeds, steps[1:])):
        raise DataError("`embed` reads the original images, so it must be the first of its steps.")
    if any(embeds(step) and step.tune for step in steps):
        raise DataError("`embed` runs once for all folds, so it has no `tune`. Use `sweep`.")


def weights_version(step: Step) -> str:
    """The checksum of the user's own weights. That of the published ones is part of the code."""
    # If they cannot be read, the step's cells will say so.
    with suppress(FitError):
        if embeds(step) and (folder := step.options.get("weights")):
            return find_weights(str(folder)).checksum
    return ""


def embedded(
    data: Samples, steps: tuple[Step, ...], threads: int | None = None
) -> tuple[Chain, Samples, tuple[Step, ...]]:
    """Runs any leading network. Returns it, its output, and the steps that are left to fit."""
    if not steps or not isinstance(network := build_reducer(steps[0], 0), Embed):
        return Chain(), replace(data, originals=None), steps
    X = _described(network.fit_samples(data), data.X, data.originals, threads)
    described = replace(data, X=X, columns=network.columns_, originals=None)
    return Chain((network,)), described, steps[1:]


def without_network(pipeline: Pipeline) -> tuple[Embed | None, Pipeline]:
    steps = pipeline.reducer.steps
    if not steps or not isinstance(steps[0], Embed):
        return None, pipeline
    return steps[0], replace(pipeline, reducer=Chain(steps[1:]))


def prepare_rows(pipeline: Pipeline, X: Floats, originals: Originals | None) -> Floats:
    """New rows as a saved pipeline's model takes them."""
    network, rest = without_network(pipeline)
    return rest.prepare(X if network is None else _described(network, X, originals, None))


def _described(
    network: Embed, X: Floats, originals: Originals | None, threads: int | None
) -> Floats:
    from joblib import cpu_count

    images = network.originals_in(X) if originals is None else originals.tolist()
    return network.describe(images, threads or cpu_count())
