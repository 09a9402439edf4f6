"""The peak memory of `hf-headlines generate TABLE`, after 1,000 rows and at the end of one run. Needs Linux.

python benchmarks/memory.py TABLE --column article
"""

import argparse
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from hf_headlines.app.table_job import BATCH


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("--column", default="article")
    args = parser.parse_args()
    peaks: dict[int, float] = {}
    with TemporaryDirectory() as folder:
        output = Path(folder, "out.csv")
        options = ["generate", args.table, "--column", args.column, "--output", str(output)]
        process = subprocess.Popen([sys.executable, "-m", "hf_headlines_cli", *options])
        while process.poll() is None:
            rows = BATCH * len(list(Path(f"{output}.parts").glob("[0-9]*.json")))
            if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                peaks[rows] = int(peak[1]) / 1e6
            time.sleep(0.5)
    if process.returncode or max(peaks) < 1000:
        sys.exit("The run failed, or the table has fewer than 1,000 rows.")
    early, late = peaks[min(rows for rows in peaks if rows >= 1000)], max(peaks.values())
    print(f"{early:.2f} GB after 1,000 rows, {late:.2f} GB after {max(peaks):,}: {late / early:.2f}x")


if __name__ == "__main__":
    main()
