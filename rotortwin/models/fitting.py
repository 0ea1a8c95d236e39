"""The training loop of every network. Importing this does not import torch."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from rotortwin.errors import InputError
from rotortwin.models.curves import Curves, Epoch
from rotortwin.models.dense import DenseNetwork
from rotortwin.system.progress import OnProgress, quiet

TRAIN, VALIDATION, TEST = range(3)
_TAIL_EXAMPLES = 10
_Columns = TypeVar("_Columns", bound=tuple[Any, ...])


class Examples(NamedTuple):
    inputs: Any
    """An array, or anything else that gives the rows at an array of indices."""
    labels: NDArray[Any]
    """Class indices. For training they may be rows of class probabilities instead."""
    severities: NDArray[Any] = np.empty(0)
    """Only a card needs them."""

    def where(self, rows: NDArray[Any]) -> "Examples":
        return Examples(self.inputs[rows], self.labels[rows])


def joined(parts: Sequence[_Columns]) -> _Columns:
    """Return the rows of several named tuples of arrays as one."""
    return type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True)
class Schedule:
    """AdamW, at a rate that rises for a tenth of the epochs and then falls as a cosine."""

    epochs: int
    batch: int = 128
    rate: float = 3e-3
    weight_decay: float = 1e-2
    anneal: bool = True
    """If not, the rate is constant."""
    patience: int | None = None
    """Stop after this many epochs with no better validation loss. None runs them all."""
    input_noise: float = 0.0
    """The standard deviation of what is added to the inputs that are trained on."""
    seed: int = 0
    device: str = "cpu"


def require_torch(purpose: str = "training") -> Any:
    """Return torch. Call it before any long work whose result would need it."""
    try:
        import torch
    except ImportError:
        raise InputError(f"{purpose} needs torch: pip install 'rotortwin[train]'.") from None
    return torch


def choose_device(name: str) -> str:
    """Return the torch device for `auto`, `cpu`, `cuda` or `cuda:N`."""
    torch = require_torch()
    present = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if name == "auto":
        return present[min(1, len(present) - 1)]
    if (device := "cuda:0" if name == "cuda" else name) not in present:
        raise InputError(f"torch has no device '{name}' here. Choose from: {', '.join(present)}.")
    return device


def fit(
    build: Callable[[], Any],
    train: Examples,
    validation: Examples,
    schedule: Schedule,
    progress: OnProgress = quiet,
    stage: str = "Training",
) -> tuple[Any, Curves]:
    """Train the classifier that `build` returns, by cross-entropy. On a CPU, a seed repeats.

    Return the torch module as it was at its least validation loss, and how the training went.
    """
    torch = require_torch()
    torch.manual_seed(schedule.seed)
    random = np.random.default_rng(schedule.seed)
    network = build().to(schedule.device)
    optimiser = torch.optim.AdamW(
        network.parameters(), schedule.rate, weight_decay=schedule.weight_decay
    )
    cross_entropy = torch.nn.functional.cross_entropy
    batches = math.ceil(len(train.labels) / schedule.batch)
    best_epoch, best_loss, best_state, history = 0, math.inf, None, []
    for epoch in range(schedule.epochs):
        network.train()
        losses = hits = 0.0
        order = np.array_split(random.permutation(len(train.labels)), batches)
        for index, rows in enumerate(order):
            done = (epoch + (index + 0.5) / batches) / schedule.epochs
            for group in optimiser.param_groups:
                group["lr"] = schedule.rate * (_rate_share(done) if schedule.anneal else 1)
            inputs = torch.as_tensor(train.inputs[rows]).to(schedule.device).float()
            if schedule.input_noise:
                inputs = inputs + schedule.input_noise * torch.randn_like(inputs)
            labels = torch.as_tensor(train.labels[rows]).to(schedule.device)
            labels = labels.float() if labels.ndim == 2 else labels.long()
            optimiser.zero_grad()
            outputs = network(inputs)
            batch_loss = cross_entropy(outputs, labels)
            batch_loss.backward()
            optimiser.step()
            losses += batch_loss.detach() * len(rows)
            hits += (outputs.argmax(1) == (labels.argmax(1) if labels.ndim == 2 else labels)).sum()
            if index % 20 == 0:
                progress(stage, done)
        logits = predict(network, validation.inputs, schedule.batch)
        loss = float(cross_entropy(torch.tensor(logits), torch.tensor(validation.labels).long()))
        history.append(
            Epoch(
                loss=float(losses) / len(train.labels),
                accuracy=float(hits) / len(train.labels),
                validation_loss=loss,
                validation_accuracy=float(np.mean(logits.argmax(axis=1) == validation.labels)),
            )
        )
        if best_state is None or loss < best_loss:
            best_epoch, best_loss, best_state = epoch, loss, copy.deepcopy(network.state_dict())
        elif schedule.patience is not None and epoch - best_epoch >= schedule.patience:
            break
    network.load_state_dict(best_state)
    progress(stage, 1)
    return network.eval(), Curves(epochs=history, kept=best_epoch + 1)


def predict(network: Any, inputs: Any, batch: int = 128) -> NDArray[np.float32]:
    """Return a torch network's logits, a row per input."""
    torch = require_torch()
    device = next(network.parameters()).device
    network.eval()
    with torch.no_grad():
        return np.concatenate(
            [
                network(torch.as_tensor(inputs[rows]).to(device).float()).cpu().numpy()
                for rows in np.array_split(np.arange(len(inputs)), math.ceil(len(inputs) / batch))
            ]
        )


def fit_dense(
    train: Examples,
    validation: Examples,
    sizes: Sequence[int],
    schedule: Schedule,
    progress: OnProgress = quiet,
    stage: str = "Training",
    dropout: float = 0.0,
) -> DenseNetwork:
    """Train a dense network on feature vectors. `sizes` are each layer's outputs."""
    nn = require_torch().nn

    def build() -> Any:
        parts = []
        for before, after in pairwise([train.inputs.shape[1], *sizes]):
            parts += [nn.Linear(before, after), nn.ReLU(), nn.Dropout(dropout)]
        return nn.Sequential(*parts[:-2])

    network, curves = fit(build, train, validation, schedule, progress, stage)
    layers = (
        (each.weight.detach().numpy(), each.bias.detach().numpy()) for each in network.cpu()[::3]
    )
    return DenseNetwork(tuple(layers), curves)


def fit_standardised(
    train: Examples,
    validation: Examples,
    sizes: Sequence[int],
    schedule: Schedule,
    progress: OnProgress = quiet,
) -> DenseNetwork:
    """As `fit_dense`, for features of any scale. Their scaling is folded into the first layer."""
    features = np.asarray(train.inputs, np.float64)
    mean, spread = features.mean(axis=0), features.std(axis=0)
    spread[spread <= 1e-9 * np.abs(mean)] = 1
    train, validation = (
        Examples(((each.inputs - mean) / spread).astype(np.float32), each.labels)
        for each in (train, validation)
    )
    return fit_dense(train, validation, sizes, schedule, progress).for_raw_inputs(mean, spread)


def _rate_share(done: float) -> float:
    return done / 0.1 if done < 0.1 else math.cos(math.pi / 2 * (done - 0.1) / 0.9) ** 2


def healthy_margin(logits: NDArray[Any], alarmed_share: float) -> float:
    """Return what to add to the first logit, so that only this share of healthy examples alarm.

    A share that is too small to count is reached by going on along the tail, as a normal one does.
    """
    alarms = logits[:, 1:].max(axis=1) - logits[:, 0]
    counted = max(alarmed_share, min(_TAIL_EXAMPLES / len(alarms), 0.05))
    near, far = np.quantile(alarms, [1 - 10 * counted, 1 - counted])
    z_near, z_far, z = -ndtri([10 * counted, counted, alarmed_share])
    return max(float(far + (far - near) * (z - z_far) / (z_far - z_near)), 0.0)
