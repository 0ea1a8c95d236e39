"""Turns runs into what a network learns from: each window against references that it might get."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rotortwin.models.fitting import Examples
from rotortwin.models.places import mirror_of
from rotortwin.models.spectral.features import feature_count, features
from rotortwin.models.spectral.references import ReferenceSpectra
from rotortwin.models.spectral.spectrum import Analysis, Spectrum, analyse
from rotortwin.models.windows import LabelledRun
from rotortwin.scoring.labels import HEALTHY

_NO_REFERENCE = 0.25  # of the second examples
_OTHER_SUPPLY = 0.25


class LabelledSpectrum(NamedTuple):
    spectrum: Spectrum
    label: str
    severity: float


class AnalysedRun(NamedTuple):
    windows: list[LabelledSpectrum]
    references: ReferenceSpectra


def analyse_run(run: LabelledRun, analysis: Analysis) -> AnalysedRun:
    """Windows with no current at the supply's frequency are left out, as a board leaves them."""

    def spectra(starts: Iterable[int]) -> list[Spectrum | None]:
        return [analyse(run.values[start : start + run.window], analysis) for start in starts]

    references = ReferenceSpectra()
    for spectrum in filter(None, spectra(run.reference_starts)):
        references.learn(spectrum)
    rows = zip(spectra(run.starts), run.labels, run.severities, strict=True)
    windows = [LabelledSpectrum(found, label, size) for found, label, size in rows if found]
    return AnalysedRun(windows, references)


def as_on_a_board(run: AnalysedRun, labels: Sequence[str], analysis: Analysis) -> Examples:
    """Return each window against the reference that a board would pick."""
    pairs = [(window, run.references.pick(window.spectrum)) for window in run.windows]
    return _examples(pairs, labels, analysis)


def to_learn_from(
    run: AnalysedRun, labels: Sequence[str], analysis: Analysis, random: np.random.Generator
) -> Examples:
    """Return each window as on a board, and again with a poorer reference or with none."""
    pairs: list[tuple[LabelledSpectrum, Spectrum | None]] = []
    for window in run.windows:
        pairs.append((window, run.references.pick(window.spectrum)))
        if not run.references.spectra or random.random() < _NO_REFERENCE:
            pairs.append((window, None))
            continue
        reference = run.references.spectra[random.integers(len(run.references.spectra))]
        if random.random() < _OTHER_SUPPLY and window.label not in ("undervoltage", "overvoltage"):
            reference = _on_another_day(reference, analysis, random)
        pairs.append((window, reference))
    return _examples(pairs, labels, analysis)


def healthy_references(runs: Iterable[AnalysedRun]) -> ReferenceSpectra:
    """Return the references of recordings that had no commissioning, from their healthy windows."""
    references = ReferenceSpectra()
    for run in runs:
        for window in run.windows:
            if window.label == HEALTHY:
                references.learn(window.spectrum)
    return references


def _on_another_day(
    reference: Spectrum, analysis: Analysis, random: np.random.Generator
) -> Spectrum:
    """The twin's supply keeps its harmonics for a whole run, and a real one does not."""
    change = random.uniform(0.05, 0.5) * random.standard_normal((len(reference.harmonics), 2))
    factors = np.exp(change @ [1, 1j])
    power = reference.power.copy()
    for order, factor in zip(analysis.harmonics, factors, strict=True):
        centre = analysis.bins + order * analysis.cycles
        power[max(centre - 1, 0) : centre + 2] *= abs(factor) ** 2
    return replace(reference, harmonics=reference.harmonics * factors, power=power)


def _examples(
    pairs: Sequence[tuple[LabelledSpectrum, Spectrum | None]],
    labels: Sequence[str],
    analysis: Analysis,
) -> Examples:
    inputs = np.empty((len(pairs), feature_count(analysis)), np.float16)
    indices, mirror = np.empty(len(pairs), np.intp), mirror_of(labels)
    for row, (window, reference) in enumerate(pairs):
        inputs[row] = features(window.spectrum, reference, analysis)
        index = labels.index(window.label)
        indices[row] = mirror[index] if window.spectrum.backward else index
    return Examples(inputs, indices, np.array([window.severity for window, _ in pairs], float))
