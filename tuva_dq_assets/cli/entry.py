"""What the `tuva-dq` script calls."""

import gc


def main() -> None:
    """The garbage collector would take a fifth of a short run, searching modules and syntax trees that all stay."""
    gc.disable()
    from tuva_dq_assets.cli.main import main as commands

    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    commands()
