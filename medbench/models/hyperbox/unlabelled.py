"""What becomes of the boxes that no label reached."""

from typing import Annotated, Literal

from medbench.core.samples import UNLABELLED, Samples
from medbench.models.hyperbox.network import Network

UnlabelledBoxes = Annotated[
    Literal["drop", "keep"],
    "Boxes that end without a label are dropped, or kept, and then predict the commonest class.",
]


def keep_unlabelled(network: Network, data: Samples) -> None:
    network.labels[network.labels == UNLABELLED] = data.class_counts().argmax()
