"""Recognising the action in a clip: S3D on fused modalities, trained with MMGen's generated domains."""
