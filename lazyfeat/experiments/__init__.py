"""Running experiments: sweeps over seeds, stored runs, and estimates with intervals."""
