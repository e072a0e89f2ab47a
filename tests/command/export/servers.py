"""Programs that run beside a test, on loopback."""

import http.client
import os
import re
import subprocess
import time
import unittest

from harness import SCRATCH, TALLY


def start(test, *command, env=None, **options):
    process = subprocess.Popen(list(map(str, command)), cwd=SCRATCH, env={**os.environ, **(env or {})},
                               text=True, **options)
    test.addCleanup(process.__exit__, None, None, None)
    test.addCleanup(process.kill)
    return process


def serve(test, *words):
    """Starts tally serve on a free port, and returns the process and the port."""
    process = start(test, TALLY, "serve", "--listen", 0, *words, stderr=subprocess.PIPE)
    for line in process.stderr:
        if "libmicrohttpd" in line:
            raise unittest.SkipTest(line.strip())
        if found := re.search(r"http://127\.0\.0\.1:(\d+)/", line):
            return process, int(found[1])
    raise AssertionError("tally serve ended without serving")


def get(port, path, method="GET", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def eventually(probe, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, f"{probe.__name__} never came true"
        time.sleep(0.1)
    return result
