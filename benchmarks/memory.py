"""The peak memory of `hf-headlines generate TABLE`, early in one run and at its end. Needs Linux.

python benchmarks/memory.py TABLE --column article --style plain --style clickbait --style humor --style romance
"""

import argparse
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from hf_headlines.pipeline import BATCH


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("--early", type=int, default=1000, help="the row at which the first peak is read")
    args, rest = parser.parse_known_args()
    peaks: dict[int, float] = {}
    with TemporaryDirectory() as folder:
        output = Path(folder, "out.csv")
        options = ["generate", args.table, "--output", str(output), *rest]
        process = subprocess.Popen([sys.executable, "-m", "hf_headlines_cli", *options])
        while process.poll() is None:
            rows = BATCH * len(list(Path(f"{output}.parts").glob("[0-9]*.json")))
            if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                peaks[rows] = int(peak[1]) / 1e6
            time.sleep(0.5)
    if process.returncode or max(peaks) < args.early:
        sys.exit(f"The run failed, or the table has fewer than {args.early:,} rows.")
    early, late = peaks[min(rows for rows in peaks if rows >= args.early)], max(peaks.values())
    print(f"{early:.2f} GB after {args.early:,} rows, {late:.2f} GB after {max(peaks):,}: {late / early:.2f}x")


if __name__ == "__main__":
    main()
