"""Scores `text` beside plain trafilatura: python -m tests.benchmarks.text FOLDER

FOLDER is a copy of github.com/scrapinghub/article-extraction-benchmark, or the dev or test folder of
github.com/Murrough-Foley/web-content-extraction-benchmark. Develop on dev, and only judge by test.
Pages are read as served, without a browser.
"""

import gzip
import json
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean, harmonic_mean
from typing import NamedTuple

import trafilatura

from tests.extract.samples import study

RUN = 4  # words
TARGET_LEAD = 0.01  # in F1, over all pages


class Labels(NamedTuple):
    kind: str
    text: str
    wanted: list[str]  # snippets
    unwanted: list[str]


def labels_in(folder):
    if (single := folder / "ground-truth.json").exists():
        truth = json.loads(single.read_bytes())
        return {name: Labels("article", page["articleBody"], [], []) for name, page in truth.items()}
    labels = {}
    for path in sorted(folder.glob("ground-truth/*.json")):
        page = json.loads(path.read_bytes())
        kind, truth = page.get("_internal", {}).get("page_type", {}).get("primary", "other"), page["ground_truth"]
        snippets = truth.get("with") or [], truth.get("without") or []
        labels[path.stem] = Labels(kind, truth.get("main_content") or "", *snippets)
    return labels


def runs_of(text):
    found = re.findall(r"\w+", text)
    return Counter(zip(*(found[start:] for start in range(RUN)), strict=False))


def by_runs(results):
    """Precision and recall of runs of words, as means over pages."""
    pairs = [(runs_of(text), runs_of(labels.text)) for labels, text in results]
    precision = fmean((ours & theirs).total() / max(ours.total(), 1) for ours, theirs in pairs)
    return precision, fmean((ours & theirs).total() / max(theirs.total(), 1) for ours, theirs in pairs)


def by_snippets(results):
    """Precision and recall over the snippets that must and must not be in the text."""

    def count(snippets, text):
        text = " ".join(text.split())
        return sum(" ".join(snippet.split()) in text for snippet in snippets)

    right = sum(count(labels.wanted, text) for labels, text in results)
    wrong = sum(count(labels.unwanted, text) for labels, text in results)
    return right / max(right + wrong, 1), right / sum(len(labels.wanted) for labels, _ in results)


def report(name, results):
    """Gives F1 by snippets, or by runs of words where the pages have no snippets."""
    measures = [by_runs, by_snippets] if any(labels.wanted for labels, _ in results) else [by_runs]
    scores = {measure.__name__: (*(pair := measure(results)), harmonic_mean(pair)) for measure in measures}
    columns = (f"{measure} P {p:.3f} R {r:.3f} F1 {f1:.3f}" for measure, (p, r, f1) in scores.items())
    print(f"  {name:<12}", "   ".join(columns))
    return [*scores.values()][-1][-1]


def main(folder):
    ours, plain = defaultdict(list), defaultdict(list)
    for name, labels in labels_in(folder).items():
        html = gzip.decompress((folder / "html" / f"{name}.html.gz").read_bytes())
        content = study(html).content
        theirs = trafilatura.extract(html, include_comments=False)
        for kind in labels.kind, "all":
            ours[kind].append((labels, content.text if content else ""))
            plain[kind].append((labels, theirs or ""))
    leads = {}
    for kind in sorted(ours, key=lambda kind: len(ours[kind])):
        print(f"{kind}, {len(ours[kind])} pages")
        leads[kind] = report("text", ours[kind]) - report("trafilatura", plain[kind])
    return leads["all"] < TARGET_LEAD


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
