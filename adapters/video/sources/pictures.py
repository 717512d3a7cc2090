"""From a decoder's pictures to arrays as a player would show them."""

import av
import cv2
import numpy as np
from av.sidedata.sidedata import Type
from av.video.reformatter import VideoReformatter

from sotkit.frames import check_size

_NARROW = 100  # Levels of 255. A deep picture that spans fewer is a sensor's raw readings.


class PictureConverter:
    """All pictures get the size and the turn of the `first`."""

    def __init__(self, first: av.VideoFrame) -> None:
        check_size(first.width, first.height)
        self._size, self._reformatter = (first.width, first.height), VideoReformatter()
        self._format, self.sideways, self._flip = "bgr24", False, None
        if first.format.components[0].bits > 8:
            if len(first.format.components) == 1:
                self._format = "grayf32le" if "f32" in first.format.name else "gray16le"
            elif np.ptp(self(first)) < _NARROW:
                self._format = "bgr48le"
        # The display matrix takes (x, y) to (a x + c y, b x + d y). It can mirror as well as turn.
        if matrix := first.side_data.get(Type.DISPLAYMATRIX):
            a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
            self.sideways = abs(b) > abs(a)
            mirrored = (c < 0, b < 0) if self.sideways else (a < 0, d < 0)
            self._flip = {(True, False): 1, (False, True): 0, (True, True): -1}.get(mirrored)

    def __call__(self, picture: av.VideoFrame) -> np.ndarray:
        frame: np.ndarray = self._reformatter.reformat(
            picture, *self._size, self._format
        ).to_ndarray()
        frame = cv2.transpose(frame) if self.sideways else frame
        return frame if self._flip is None else cv2.flip(frame, self._flip)
