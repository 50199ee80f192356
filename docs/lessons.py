"""Write every notebook as a handout, into the site: `python docs/lessons.py FOLDER [HOWSURE]`."""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

LIMIT = 5_000_000  # bytes
MANUAL = re.compile(r'href="\.\./docs/([\w-]+)\.md')


def write(howsure: str, notebook: Path, site: Path) -> None:
    page = site / f"{notebook.stem}.html"
    subprocess.run([howsure, "handout", notebook, "-o", page], check=True)
    text = page.read_text(encoding="utf-8")
    page.write_text(MANUAL.sub(r'href="../\1.html', text), encoding="utf-8")
    if page.stat().st_size > LIMIT:
        sys.exit(f"{page.name} is over {LIMIT:,} bytes.")


def main(folder: str, howsure: str = "howsure") -> None:
    site = Path(folder)
    site.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        # A fresh copy has nobody's settings or uploads, and its jobs find no earlier journal.
        copy = Path(scratch, "notebooks")
        subprocess.run([howsure, "notebooks", copy], check=True, stdout=subprocess.DEVNULL)
        os.environ.update(XDG_CACHE_HOME=scratch, OMP_NUM_THREADS="1")
        list(pool.map(lambda each: write(howsure, each, site), sorted(copy.glob("*.ipynb"))))


if __name__ == "__main__":
    main(*sys.argv[1:])
