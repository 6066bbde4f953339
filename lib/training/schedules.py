"""Learning-rate schedules, as functions of the dev scores so far, so that a resumed run needs no more."""

from collections.abc import Sequence

from lib.models.settings import ModelSettings

WARM_UP_EPOCHS = 5


def rate_factor(settings: ModelSettings, dev_scores: Sequence[float]) -> float:
    """What the learning rate is multiplied by in the next epoch."""
    done = len(dev_scores)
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
