"""The paired comparisons that the studies share."""

from scipy.stats import ttest_1samp, wilcoxon

from optlearn.base.arrays import Array, Mask


def compared(differences: Array, of_logarithms: bool = False) -> str:
    """The mean difference, its 95% interval by Student's t, and the p of Wilcoxon's signed-rank
    test. Differences of logarithms are given as a ratio."""
    figures = differences.mean(), *ttest_1samp(differences, 0).confidence_interval()
    mean, low, high = (f"{10**each:.3g}" if of_logarithms else f"{each:+.2f}" for each in figures)
    return f"{mean} ({low} to {high}), p = {wilcoxon(differences).pvalue:.2g}"


def tallied(ours: Array, theirs: Array, is_level: Mask, mean: str) -> list[str]:
    """Both means in the format `mean`, how often ours is lower, level and higher, and Wilcoxon's p
    for the pairs that are not level."""
    differences = (ours - theirs)[~is_level]
    counts = f"{sum(differences < 0)} / {sum(is_level)} / {sum(differences > 0)}"
    p = wilcoxon(differences).pvalue if len(differences) else 1.0
    return [f"{ours.mean():{mean}}", f"{theirs.mean():{mean}}", counts, f"{p:.2g}"]
