"""The life of one run: its inputs, outputs, checkpoints, signals, log and summary."""
