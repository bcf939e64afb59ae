"""What the page can ask for. Videos are named, never given as paths, so only the chosen files can be reached."""
