"""The paired comparison that the studies of the paper's claims share."""

from scipy.stats import ttest_1samp, wilcoxon

from optlearn.base.arrays import Array


def compared(differences: Array, of_logarithms: bool = False) -> str:
    """The mean difference, its 95% interval by Student's t, and the p of Wilcoxon's signed-rank
    test. Differences of logarithms are given as a ratio."""
    figures = differences.mean(), *ttest_1samp(differences, 0).confidence_interval()
    mean, low, high = (f"{10**each:.3g}" if of_logarithms else f"{each:+.2f}" for each in figures)
    return f"{mean} ({low} to {high}), p = {wilcoxon(differences).pvalue:.2g}"
