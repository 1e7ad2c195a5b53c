"""Global methods that use gradients."""
