"""The usual baselines for several objectives."""
