"""Words about runs, made from what the runs themselves recorded."""

from collections.abc import Collection, Iterable

from lib.runs import Run


def _listed(values: Iterable[object]) -> str:
    return " and ".join(map(str, dict.fromkeys(values)))


def how_trained(runs: Collection[Run]) -> str:
    """Such as "The sized recipe, one seed each." The cap is named only if it stopped a run."""
    settings = [run.record["settings"] for run in runs]
    caps = [
        own["epochs"]
        for own, run in zip(settings, runs, strict=True)
        if len(run.history) == own.get("epochs")
    ]
    cap = f", with a cap of {_listed(caps)} epochs" if caps else ""
    return f"The {_listed(own['recipe'] for own in settings)} recipe, one seed each{cap}."
