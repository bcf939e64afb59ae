"""Lets `python -m actline` and `torchrun -m actline` run the command."""

from actline.cli import main

if __name__ == "__main__":
    main()
