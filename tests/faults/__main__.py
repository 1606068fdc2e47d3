"""`python -m tests.faults [DRILL…]` prints a row for each drill, and exits 1 if a check fails."""

import shutil
import signal
import sys
import tempfile
from argparse import ArgumentParser
from itertools import groupby
from pathlib import Path

from tests.faults.drills import DRILLS, perform


def main():
    parser = ArgumentParser("python -m tests.faults")
    parser.add_argument("drills", nargs="*", metavar="DRILL", help=f"any of {', '.join(DRILLS)}; default all")
    chosen = parser.parse_args().drills or DRILLS
    if unknown := set(chosen) - set(DRILLS):
        parser.error(f"there is no drill {', '.join(sorted(unknown))}. There are: {', '.join(DRILLS)}.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    has_failed = False
    for kind, names in groupby((name for name in DRILLS if name in chosen), lambda name: DRILLS[name][0]):
        folder, problems = Path(tempfile.mkdtemp(prefix="consilium-faults-")), []
        with kind(folder) as rig:
            rig.open()
            for name in names:
                figures, problems = perform(name, rig)
                if name == "disk":
                    name += " (tmpfs)" if rig.has_own_disk else " (file-size limit)"
                print(f"{name}:", ", ".join(f"{k} {v}" for k, v in figures.items()), flush=True)
                if problems:  # what is left would make later drills on this rig fail too
                    print(*(f"  FAILED {p}" for p in problems), f"  Logs: {folder}", sep="\n", flush=True)
                    break
        if problems:
            has_failed = True
        else:
            shutil.rmtree(folder)
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
