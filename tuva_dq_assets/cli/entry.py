"""What the `tuva-dq` script calls."""

import gc
import sys


def main() -> None:
    """The garbage collector would take a fifth of a short run, searching modules and syntax trees that all stay."""
    gc.disable()
    try:
        from tuva_dq_assets.cli.main import main as commands
        from tuva_dq_assets.paths import clean_up_after_killed_runs
    except KeyboardInterrupt:
        print("Error: Interrupted before anything had begun.", file=sys.stderr)
        sys.exit(2)
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    clean_up_after_killed_runs()
    commands()
