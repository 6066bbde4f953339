"""Learning-rate schedules, as functions of the dev scores so far, so that a resumed run needs no more."""

from collections.abc import Sequence

from lib.models.settings import ModelSettings

WARM_UP_EPOCHS, WARM_UP_STEPS = 5, 2000


def rate_factor(settings: ModelSettings, dev_scores: Sequence[float], step: int = 1, steps: int = 1) -> float:
    """What the learning rate is multiplied by at a step, counted from 1, of the `steps` in the next epoch."""
    done = len(dev_scores)
    if settings.schedule == "linear":  # PLM-ICD. A short run warms up for no more than a tenth of its steps.
        taken, total = done * steps + step, settings.epochs * steps
        warm_up = min(WARM_UP_STEPS, total / 10)
        return min(taken / warm_up, (total + 1 - taken) / (total + 1 - warm_up))
    if settings.schedule == "steps":  # DiscNet's released code
        return 0.3 ** sum(done >= epoch for epoch in (9, 12, 15, 18))
    if settings.schedule == "warm_up":  # ISD
        return min(
            (done + 1) / WARM_UP_EPOCHS,
            (settings.epochs - done) / max(1, settings.epochs - WARM_UP_EPOCHS),
            1,
        )
    if settings.schedule == "plateau":  # LAAT
        factor, best, waited = 1.0, -1.0, 0
        for score in dev_scores:
            best, waited = (score, 0) if score > best else (best, waited + 1)
            if waited == 5:
                factor, waited = max(0.9 * factor, 0.1), 0
        return factor
    return 1.0
