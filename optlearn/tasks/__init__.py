"""Jobs that are built on experiments: tune, audit, fit, fold and the Keras export."""
