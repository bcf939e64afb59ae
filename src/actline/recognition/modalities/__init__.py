"""What a recogniser sees of a video: joint heatmaps, limbs, optical flow and RGB."""
