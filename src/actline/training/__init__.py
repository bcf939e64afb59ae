"""The one training loop, the device that it runs on, and the model folder."""
