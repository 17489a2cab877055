"""What a realism check stores, which is also what the command prints as JSON."""

from pydantic import BaseModel

from studies.documents import StoredDocument

# By each measure's key: its title, and how to read it.
MEASURE_WORDING = {
    "nearest_neighbour_cosine": (
        "Nearest-neighbour cosine",
        "How alike each turn is to the closest real turn. Higher is more realistic.",
    ),
    "mmd": (
        "MMD²",
        "How far the two sets of turns differ as a whole. Lower is more realistic, and 0 is alike.",
    ),
    "frechet": ("Fréchet distance²", "How far their centres and spreads differ. Lower is more realistic."),
}


class MeanAndRange(BaseModel):
    """Over the halvings of the real corpus. It is no confidence interval."""

    value: float
    low: float
    high: float


class Measure(BaseModel):
    """Each side against one half of the real corpus."""

    simulated: MeanAndRange
    real: MeanAndRange


class Measures(BaseModel):
    nearest_neighbour_cosine: Measure
    mmd: Measure
    frechet: Measure


class Plot(BaseModel):
    """Turns on the first two principal components, and the share of variance that those hold."""

    simulated: list[tuple[float, float]]
    real: list[tuple[float, float]]
    variance: float


class SampleCounts(BaseModel):
    conversations: int
    turns: int
    median_words: float


class RealismResult(StoredDocument):
    measures: Measures
    splits: int
    sample_size: int
    plot: Plot
    embedder: str
    simulated: SampleCounts
    real: SampleCounts
