"""What every other layer shares: problems, the objective, optimizers and registries."""
