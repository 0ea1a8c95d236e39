"""Exact one-sided confidence bounds. SciPy is imported late: most processes never need one."""

CONFIDENCE = 0.95


def binomial_lower(successes: int, trials: int) -> float:
    """Return the Clopper-Pearson lower bound on the chance of a success."""
    from scipy.special import betaincinv

    if successes == 0:
        return 0.0
    return float(betaincinv(successes, trials - successes + 1, 1 - CONFIDENCE))


def poisson_upper(count: int) -> float:
    """Return the upper bound on the mean of a Poisson variable that came out as `count`."""
    from scipy.special import gammaincinv

    return float(gammaincinv(count + 1, CONFIDENCE))
