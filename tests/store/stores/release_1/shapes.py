"""The helper of plugin.py. The stores beside it rest on its code: never change it."""


def bowl(x):
    return float(x @ x)
