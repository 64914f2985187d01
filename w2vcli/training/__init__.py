"""From an encoded corpus to a trained model."""
