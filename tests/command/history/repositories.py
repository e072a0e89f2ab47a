"""Git repositories with made-up commits and notes."""

import json
import os
import tempfile
from pathlib import Path

from harness import PREFIX, SCRATCH, TALLY, run

(SCRATCH / "gitconfig").write_text("[init]\ndefaultBranch = main\n")  # and no name, as on a CI machine
(SCRATCH / "temporary").mkdir()
os.environ.update(GIT_CONFIG_GLOBAL=str(SCRATCH / "gitconfig"), TMPDIR=str(SCRATCH / "temporary"),
                  PKG_CONFIG_PATH=str(PREFIX / "lib/pkgconfig"))


def git(where, *words):
    return run("git", "-C", where, "-c", "user.name=test", "-c", "user.email=test@example.com", *words).stdout.strip()


def data(text):
    content = text if isinstance(text, bytes) else text.encode()
    return b"data %d\n%s\n" % (len(content), content)


def repository(versions, notes=(), subjects=None):
    """Makes a commit of each dict of files, with the note at the same place. Returns its folder and ids."""
    where = Path(tempfile.mkdtemp(dir=SCRATCH))
    stream = b""
    for i, files in enumerate(versions):
        stream += b"commit refs/heads/main\nmark :%d\ncommitter Ann <ann@example.com> %d +0000\n" % (i + 1, 86400 * i)
        stream += data((subjects or {}).get(i, f"Change {i}"))
        stream += b"".join(b"M 644 inline %s\n%s" % (name.encode(), data(text)) for name, text in files.items())
    if any(notes):
        stream += b"commit refs/notes/tally\ncommitter Ann <ann@example.com> 0 +0000\n" + data("notes")
        stream += b"".join(b"N inline :%d\n%s" % (i + 1, data(note)) for i, note in enumerate(notes) if note)
    (where / "stream").write_bytes(stream)
    run("sh", "-c", "git init -q && git fast-import --quiet <stream && rm stream && git reset -q --hard", cwd=where)
    return where, git(where, "rev-list", "--reverse", "main").split()


def record(benchmarks, metrics=("exact-instructions",), **more):
    """A note's line, from each benchmark's figure or list of them."""
    rows = [{"name": name, "values": value if isinstance(value, list) else [value]} for name, value in benchmarks.items()]
    return json.dumps({"format": "tally-note", "version": 1, "program": "bench", "metrics": metrics,
                       "varying": ["time"], "benchmarks": rows, **more}) + "\n"


def noted(notes, **options):
    return repository([{}] * len(notes), notes, **options)


def history(where, *words, **options):
    return json.loads(run(TALLY, "history", "--format", "json", *words, cwd=where, **options).stdout)


def places(ids, moves):
    """Where steps or drifts are, as (number of the commit, benchmark, metric)."""
    return [(ids.index(move["commit"]), move["name"], move["metric"]) for move in moves]
