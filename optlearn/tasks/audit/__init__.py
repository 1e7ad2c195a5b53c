"""`optlearn audit`: whether an optimizer is fit to be compared."""
