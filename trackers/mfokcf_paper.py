"""MFOKCF by the paper's own rule: Henriques' KCF, judged by a second KCF against one threshold."""

import sotkit
from sotkit import Box, Frame, Result

from .components.colours import ColourModel, locate_with_colours
from .components.features import Hog
from .components.options import LongTermOptions
from .components.redetection import Redetector
from .components.reliability import Candidate, Cues, Reliability
from .components.scale import ScaleFilter
from .components.template import KernelTemplate
from .components.translation import TranslationFilter, Window, kernel_filters
from .runtime.jit import MOST_IN_PARALLEL, warm_up

_PADDING, _KERNEL_SIGMA, _LEARNING_RATE = 1.5, 0.5, 0.02
_SURE_ABOVE = 0.6


class PaperMFOKCF(sotkit.Tracker):
    borrows_frames = samples_frames = True
    most_in_parallel = MOST_IN_PARALLEL
    Options = LongTermOptions
    options: LongTermOptions

    def __init__(self, options: LongTermOptions | None = None) -> None:
        super().__init__(options)
        warm_up(self)

    def init(self, frame: Frame, box: Box) -> None:
        options, filters = self.options, kernel_filters(_KERNEL_SIGMA)
        window = Window.henriques(box, _PADDING, Hog.cell)
        self._translation = TranslationFilter(
            frame, box, window, Hog(), filters, _LEARNING_RATE, subcell=options.scale
        )
        self._box, self._memory = box, KernelTemplate(frame, box)
        self._reliability = Reliability(Cues(1, 0, 0), least=Cues(0.1, 0.1, 0.1, 0.1))
        self._redetector = Redetector(self._memory, self._reliability, options)
        self._scale = ScaleFilter(frame, box) if options.scale else None
        self._colours = (
            ColourModel(frame, box, window, options.histogram) if options.histogram else None
        )

    def update(self, frame: Frame) -> Result:
        options = self.options
        confidence, found = self._examine(frame, self._box)
        if options.search != "off" and confidence < options.search_below:
            for _, place in self._redetector.search(frame, self._box):
                rating, candidate = self._examine(frame, place)
                if rating > confidence and rating >= options.lost_below:
                    confidence, found = rating, candidate
        box, lost = found.detection.box, confidence < options.lost_below
        if not lost:
            self._translation.learn(frame, found.detection)
            self._reliability.learn(found.cues)
            self._memory.learn(found.patch, sure=confidence > _SURE_ABOVE)
            box = self._scale.update(frame, box) if self._scale else box
            if self._colours:
                self._colours.learn(frame, box)
        self._box = box
        return Result(box, confidence, lost)

    def _examine(self, frame: Frame, around: Box) -> tuple[float, Candidate]:
        detection, _ = locate_with_colours(self._translation, self._colours, frame, around)
        patch = self._memory.extract(frame, detection.box)
        cues = Cues(template=self._memory.respond(patch), filter=0, colour=0)
        return self._reliability.confidence(cues), Candidate(detection, patch, cues)
