"""What a network is made of and what it is fed. A weights file carries this description."""

from typing import Literal

from sotkit import Field, Options

# The inputs of each network, in the order in which their features are concatenated.
STREAMS = {
    "goturn": ("previous", "current"),
    "flow1s": ("flow",),
    "flow2s": ("current", "flow"),
    "flow3s": ("previous", "current", "flow"),
}
NETWORKS = (*STREAMS, *(f"{name}-light" for name in STREAMS))


def streams_of(network: str) -> tuple[str, ...]:
    return STREAMS[network.removesuffix("-light")]


def trunk_of(stream: str) -> str:
    return "flow" if stream == "flow" else "image"


def hidden_widths(network: str) -> tuple[int, ...]:
    return (1024, 1024) if network.endswith("-light") else (4096, 4096, 4096)


class Architecture(Options):
    """The defaults are the paper's."""

    side: int = Field(227, ge=16, le=1024, description="Crops are resized to this square.")
    first_kernel: int = Field(11, ge=1)
    first_stride: int = Field(4, ge=1)
    widths: tuple[int, int, int, int, int] = (96, 256, 384, 384, 256)
    local_response_norm: bool = True
    ranks: tuple[int, int] | None = Field(
        None, description="Factorises the head: the rank of its first layer and of the others."
    )
    dropout: float = Field(0.5, ge=0, lt=1)
    mean: tuple[float, float, float] = Field(
        (104, 117, 123), description="BGR. Fills crops outside the frame, and is subtracted."
    )
    image_gain: float = 1.0
    flow: Literal["farneback", "dis"] = "farneback"
    flow_side: int = Field(128, ge=32, description="Crops are reduced to this for the flow.")
    flow_window: int = Field(15, ge=3)
    flow_gain: float = Field(1.0, description="Multiplies the flow, which is in crop pixels.")

    @property
    def grid(self) -> int:
        """The side of a trunk's last map."""
        side = (self.side - self.first_kernel) // self.first_stride + 1
        for _pool in range(3):
            side = (side - 3) // 2 + 1
        return side
