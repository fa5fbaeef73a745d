"""Scores the main text of news pages: python -m tests.benchmarks.text FOLDER

FOLDER is a copy of github.com/scrapinghub/article-extraction-benchmark. Pages are read as served, without a browser.
"""

import gzip
import json
import re
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import fmean, harmonic_mean

from tests.extract.samples import study

RUN = 4  # words


def runs_of(text):
    found = re.findall(r"\w+", text)
    return Counter(zip(*(found[start:] for start in range(RUN)), strict=False))


def main(folder):
    truth = json.loads((folder / "ground-truth.json").read_bytes())
    precisions, recalls, seconds = [], [], 0
    for name, reference in truth.items():
        html = gzip.decompress((folder / "html" / f"{name}.html.gz").read_bytes())
        started = time.process_time()
        text = study(html).content.text
        seconds += time.process_time() - started
        ours, theirs = runs_of(text), runs_of(reference["articleBody"])
        shared = (ours & theirs).total()
        precisions.append(shared / max(ours.total(), 1))
        recalls.append(shared / max(theirs.total(), 1))
    precision, recall = fmean(precisions), fmean(recalls)
    f1 = harmonic_mean([precision, recall])
    print(f"{len(truth)} pages: precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}")
    print(f"{1000 * seconds / len(truth):.0f} ms of CPU a page, links included")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
