"""The options of the correlation trackers that search for a lost target."""

from typing import Literal

from sotkit import Field, Options


class LongTermOptions(Options):
    search: Literal["moths", "exhaustive", "off"] = Field(
        "moths", description="How the whole frame is searched for a target in doubt."
    )
    search_below: float = Field(
        0.7,
        ge=0,
        le=1,
        description="Search when responses fall under this share of their mean.",
    )
    lost_below: float = Field(
        0.48,
        ge=0,
        le=1,
        description="Under this confidence the target is reported lost.",
    )
    scale: bool = Field(True, description="Follow the target's size with a scale filter.")
    histogram: float = Field(
        0.25, ge=0, le=10, description="Weight of a colour histogram beside the filter's 1."
    )
    moths: int = Field(500, ge=1, le=100_000, description="The size of the swarm.")
    flames: int = Field(500, ge=1, description="Flames at first; fewer converge sooner.")
    rounds: int = Field(10, ge=1, le=1000, description="How often the swarm moves in a search.")
    candidates: int = Field(
        3, ge=1, le=100, description="Distinct places that the filters verify after a search."
    )
    seed: int = Field(0, ge=0, description="Seeds the search.")
