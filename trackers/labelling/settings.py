"""The settings of a labelling run."""

from sotkit import Field

from ..sam2.segmenter import SamOptions


class LabelSettings(SamOptions):
    every: int = Field(5, ge=1, le=100, description="One frame in this many is kept and labelled.")
    targets: int = Field(2, ge=1, le=20, description="The most targets to try in each stretch.")
    stretch: int = Field(20, ge=4, le=500, description="Kept frames in each labelled sequence.")
