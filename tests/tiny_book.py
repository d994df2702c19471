"""A checkout with one small chapter, for tests that change its code or its published runs."""

import os
import shutil
import signal
import subprocess
import sys

from lazyfeat.files import ROOT

CHAPTER = """\
# %% [markdown]
# # Tiny

# %% tags=["parameters"]
profile = "laptop"  # sizes
seeds = 3  # draws
first_seed = 0  # the first of them

# %%
from lazyfeat.publishing.page import Chapter, Claim, Seeds

chapter = Chapter("tiny", globals(), seeds=Seeds())

# %%
from functools import partial

import lazyfeat as lf


def height(n, seed, floor):
    return {"mean": lf.sample_sphere(n, 3, seed)[:, 0].mean() + floor}


def square(seed):
    return {"square": seed**2}


chapter.sweep(partial(height, floor=1), seeds, n=[100])
chapter.sweep(square, seeds)
chapter.claims([Claim("sum", "arithmetic", "Two and two.").equals(4, 2 + 2, 0, "Exact.")])

# %% [markdown]
# ## Another floor

# %% tags=["control"]
for floor in (1, 2):
    chapter.sweep(partial(height, floor=floor), seeds, n=[100, 200])

# %%
pass
"""


def create(root):
    hidden = shutil.ignore_patterns("*.gz", "*.nb?")
    for package in ("lazyfeat", "lazyfeat_build"):
        shutil.copytree(ROOT / package, root / package, ignore=hidden)
    shutil.copytree(ROOT / "book" / "_static", root / "book" / "_static")
    for name in (".gitignore", "_config.yml", "book/references.bib", "book/bibliography.md"):
        shutil.copy(ROOT / name, root / name)
    (root / "book" / "index.md").write_text("# Tiny book\n\n```{claims} sum\n```\n")
    pages = "".join(
        f"      - file: book/{page}\n" for page in ("tiny", "scoreboard", "bibliography")
    )
    (root / "_toc.yml").write_text(
        f"format: jb-book\nroot: book/index\nparts:\n  - chapters:\n{pages}"
    )
    (root / "notebooks").mkdir()
    (root / "notebooks" / "tiny.py").write_text(CHAPTER)
    git(root, "init")


def git(root, *words):
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    settings += ["-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", *settings, *words], cwd=root, text=True)


def commit(root):
    git(root, "add", ".")
    git(root, "commit", "-m", "Publish")


def edit(path, before, after):
    assert before in path.read_text()
    path.write_text(path.read_text().replace(before, after))


def start(root, *words):
    return subprocess.Popen(
        [sys.executable, "-m", "lazyfeat", *map(str, words)],
        cwd=root,
        env=os.environ | {"PYTHONPATH": str(root)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        # Tests that a shell started in the background would pass on its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def lazyfeat(root, *words, succeeds=True):
    process = start(root, *words)
    output = process.communicate()[0]
    assert (process.returncode == 0) == succeeds, output
    return output
