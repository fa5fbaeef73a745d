"""The memory and time that `import` takes, for WARC files of the given sizes in MB.

Each has one record of a fifth of its size. The rest are pictures of 50 kB, with a small page for every hundredth.
"""

import gzip
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from fixtures.content import page, words
from tests.crawling import COMMAND
from tests.curate.support import head, record, response

PICTURE_BYTES = 50_000


def write_warc(path, megabytes):
    """Returns the number of records."""
    noise, pictures = random.Random(0).randbytes(1_000_000), megabytes * 800_000 // PICTURE_BYTES
    with path.open("wb") as file:
        with gzip.GzipFile(fileobj=file, mode="wb", compresslevel=0) as film:
            start, length = head("video/mp4"), megabytes // 5 * len(noise)
            empty = record("response", "https://a.test/film.mp4", b"", Payload_Digest="sha1:film")
            film.write(empty[:-4].replace(b"Length: 0", b"Length: %d" % (len(start) + length)) + start)
            film.writelines([*[noise] * (megabytes // 5), b"\r\n\r\n"])
        for number in range(pictures):
            url = f"https://a.test/{number}"
            picture = response(f"{url}.png", b"%d%s" % (number, noise[:PICTURE_BYTES]), "image/png")
            file.write(gzip.compress(picture if number % 100 else response(url, page(words(number, 300))), 0))
    return pictures + 1


def main(sizes):
    for megabytes in sizes:
        with tempfile.TemporaryDirectory() as folder:
            records = write_warc(Path(folder, "old.warc.gz"), megabytes)
            process = subprocess.Popen([*COMMAND, "import", "collection", "old.warc.gz"], cwd=folder)
            _, status, used = os.wait4(process.pid, 0)
            assert status == 0
            peak, seconds = used.ru_maxrss / 1000, used.ru_utime + used.ru_stime
            print(f"{megabytes:,} MB, {records:,} records: {peak:.0f} MB at the peak, {seconds:.0f} CPU-seconds")


if __name__ == "__main__":
    main(map(int, sys.argv[1:] or [100, 1000]))
