"""Every figure of docs/speed.md: python benchmarks/speed.py [--photos DIR] [--graphs GALLERY] [--parsed GALLERY]

It takes about half an hour on two cores, which must be otherwise idle.
"""

import argparse
import subprocess
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", metavar="DIR", help="photos to time indexing on; without them that is left out")
    parser.add_argument("--graphs", metavar="GALLERY", help="real graphs to time the GED on, instead of random ones")
    parser.add_argument("--parsed", metavar="GALLERY", help="parsed photos to time turns on; needs 15 GB of disk")
    parser.add_argument("--said", metavar="FILE", help="people's descriptions, to use as requests on those photos")
    args = parser.parse_args()
    said = ["--said", args.said] if args.said else []
    sizes = ("100000", "1000000") if args.parsed else ()
    runs = [
        ["turns.py", "--peer"],
        ["turns.py", "--pictures", "1000000", "--searches", "40", "--peer"],
        ["distance.py", *filter(None, [args.graphs])],
        ["importing.py", "--megabytes", "317", "3170"],
        ["commands.py"],
        ["page.py", "--first-start"],
        ["editor_speed.py"],
        *[["photo_indexing.py", args.photos]] * bool(args.photos),
        *(["turns.py", "--photos", args.parsed, *said, "--pictures", count, "--peer"] for count in sizes),
    ]
    for script, *arguments in runs:
        print("\n##", script, *arguments, flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(script), *arguments], check=True)


if __name__ == "__main__":
    main()
