"""One thin, typed function for each command. Those that need PyTorch import it when they run."""
