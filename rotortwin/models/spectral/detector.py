"""The spectral model at work on a board. The firmware does the same, step for step."""

from collections import deque

import numpy as np
from pydantic import Field, ValidationError

from rotortwin.errors import InputError
from rotortwin.models.c_source import CSource, ExportableDetector, write_network
from rotortwin.models.dense import DenseNetwork, Singles, softmax
from rotortwin.models.model import Judgement, Model
from rotortwin.models.places import choose, mirror_of, same_kind
from rotortwin.models.spectral import features, references, spectrum
from rotortwin.models.spectral.references import ReferenceSpectra
from rotortwin.models.spectral.spectrum import Analysis, Spectrum, analyse
from rotortwin.scoring.labels import HEALTHY
from rotortwin.twin.machine import Floats

ADOPTED_WINDOWS = 5
"""With no commissioning, this many steady windows that seem healthy become the reference."""
SEEMS_HEALTHY = 0.5
LOAD_STEP = 0.02
"""A sideband above this, in a window that seems healthy, is a load step that may hide a fault."""
MOST_SKIPPED = 3
"""So many such windows in a row cast no vote. More are a load that swings."""


class Preprocessing(Analysis):
    votes: int = Field(default=5, ge=1, le=16)
    """A verdict is the mean of this many windows' probabilities. A load step disturbs two."""
    alarm_below: float = Field(default=0.3, gt=0, le=1)
    """A verdict is healthy unless that mean gives health less than this."""


class SpectralDetector(ExportableDetector):
    """Runs the model's one distilled network."""

    soft_float_instructions = 109_000_000
    can_abstain = True
    adopts_a_reference = True

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        spec = model.spec
        try:
            self.settings = Preprocessing.model_validate(spec.preprocessing)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise InputError(f"the model is damaged: its '{where}': {first['msg']}.") from None
        self.network = DenseNetwork.from_arrays(model.arrays)
        inputs, *_, outputs = self.network.sizes
        shape = len(spec.inputs), inputs, outputs, spec.labels[0]
        if shape != (3, features.feature_count(self.settings), len(spec.labels), HEALTHY):
            raise InputError("the model is damaged: its network does not fit its spec.")
        self.references = ReferenceSpectra()
        self._commissioned = False
        self._adopted = ReferenceSpectra()
        self._kinds = same_kind(spec.labels)
        self._mirror = mirror_of(spec.labels)
        self._recent: deque[Singles] = deque(maxlen=self.settings.votes)
        self._skipped = 0
        self._forget_votes()

    def commission(self, window: Floats) -> bool:
        if not self._commissioned:
            self.references, self._commissioned = ReferenceSpectra(), True
        self._forget_votes()
        found = analyse(window, self.settings)
        return found is not None and self.references.learn(found)

    def judge(self, window: Floats) -> Judgement:
        if (found := analyse(window, self.settings)) is None:
            # The motor is off, or on a supply that does not fit the window: nothing to go by.
            self._forget_votes()
            return self.abstention
        probabilities = self._probabilities(found)
        is_a_step = probabilities[0] > SEEMS_HEALTHY and np.abs(found.sidebands).max() > LOAD_STEP
        self._skipped = min(self._skipped + 1, MOST_SKIPPED + 1) if is_a_step else 0
        if not 0 < self._skipped <= MOST_SKIPPED:
            self._recent.append(probabilities)
        mean = np.mean(self._recent, axis=0)
        label = int(choose(mean, self._kinds)) if mean[0] < self.settings.alarm_below else 0
        return Judgement(label, min(float(mean[label]), 1.0))

    def probabilities(self, window: Floats) -> Singles | None:
        """Return each label's probability from this window alone, or None if it has no current."""
        found = analyse(window, self.settings)
        return None if found is None else self._probabilities(found)

    def _probabilities(self, found: Spectrum) -> Singles:
        reference = self.references.pick(found)
        inputs = features.features(found, reference, self.settings)
        probabilities = softmax(self.network.logits(inputs))
        if reference is None and probabilities[0] > SEEMS_HEALTHY:
            self._adopted.learn(found)
            if max(self._adopted.counts, default=0) >= ADOPTED_WINDOWS:
                self.references, self._adopted = self._adopted, ReferenceSpectra()
        return probabilities[self._mirror] if found.backward else probabilities

    def write_c(self, c: CSource) -> None:
        settings, points = self.settings, spectrum.POINTS
        lines, spectra = 2 * settings.bins + 1, references.MOST_REFERENCES + 1
        # A pool is a run of lines, so its length and the sum of its indices tell its ends.
        lengths = features.pooled(np.ones(lines), settings)
        middles = features.pooled(np.arange(lines, dtype=float), settings) / lengths
        pools = np.rint(np.column_stack([middles - (lengths - 1) / 2, middles + (lengths - 1) / 2]))
        c.constants("spectral", vars(spectrum), vars(references), vars(features), globals())
        c.define("spectral", cycles=settings.cycles, bins=settings.bins, lines=lines)
        c.define("spectral", votes=settings.votes, alarm_below=settings.alarm_below)
        c.define("spectral", harmonics=len(settings.harmonics), sidebands=len(spectrum.SIDEBANDS))
        c.define("spectral", bands=len(settings.bands), pools=len(pools))
        c.define("spectral", lags=len(features.LAG_SEARCH))
        twiddles = np.exp(-2j * np.pi * np.arange(points // 2) / points)
        c.table("spectral_twiddles", twiddles, "phasor")
        c.table("spectral_lags", features.LAG_SEARCH)
        c.table("spectral_orders", settings.harmonics, "int16_t")
        c.table("spectral_sidebands", spectrum.SIDEBANDS, "int16_t")
        c.table("spectral_bands", settings.bands, "int16_t")
        c.table("spectral_pools", pools, "int16_t")
        c.table("spectral_kinds", self._kinds.argmax(axis=1), "int16_t")
        c.table("spectral_mirror", self._mirror, "int16_t")
        c.buffer("spectral_points", points, c_type="phasor")
        c.buffer("spectral_power", spectra, lines)
        c.buffer("spectral_axes", spectra, len(settings.bands), c_type="phasor")
        c.buffer("spectral_recent", settings.votes, len(self._mirror))
        write_network(c, self.network)

    def _forget_votes(self) -> None:
        healthy = np.eye(len(self._kinds), dtype=np.float32)[0]
        self._recent.extend([healthy] * self.settings.votes)
        self._skipped = 0
