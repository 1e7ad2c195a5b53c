"""Models: functions from attributes to outputs, with weights to train."""
