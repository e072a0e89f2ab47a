"""tally serve, alone and under a real Prometheus."""

import json
import socket
import subprocess
import unittest
import urllib.parse

import samples
from harness import SCRATCH, TALLY, build, flat, load, main, run
from samples import save
from servers import eventually, get, serve, start


class Serve(unittest.TestCase):
    def test_it_serves_each_run_and_their_sum_as_they_are_now(self):
        process, port = serve(self, save("a.json", samples.spans()), "later.json")
        self.assertIn('tally_run_up{run="later.json"} 0', get(port, "/metrics")[1])
        self.assertEqual(get(port, "/runs/2/")[0], 503)
        self.assertIn("left out", json.loads(get(port, "/run.json")[1])["warnings"][0])
        save("later.json", samples.spans())
        self.assertIn('tally_span_calls_total{run="later.json",span="parse"} 100\n', get(port, "/metrics")[1])
        calls = [json.loads(get(port, path)[1])["spans"][1]["calls"] for path in ("/runs/2/run.json", "/run.json")]
        self.assertEqual(calls, [100, 200])
        self.assertIn("data-live", get(port, "/")[1])
        self.assertIn('<a href="2/">later.json', get(port, "/runs/")[1])
        self.assertEqual([get(port, path)[0] for path in ("/runs", "/runs/2")], [301, 301])
        self.assertEqual(get(port, "/", "HEAD"), (200, ""))
        process.terminate()
        self.assertEqual(process.wait(60), 0)

    def test_it_serves_nothing_else(self):
        save("private.json", samples.spans())
        _, port = serve(self, save("a.json", samples.spans()))
        for path in ("/private.json", "/a.json", "/runs/1/../../private.json", "/%2e%2e/private.json",
                     f"/{SCRATCH}/private.json", "/runs/0/", "/runs/2/", "/runs/-1/", "/runs/2", "/runs/1/private.json"):
            self.assertEqual(get(port, path)[0], 404, path)
        for method in ("POST", "PUT", "DELETE"):
            self.assertEqual(get(port, "/run.json", method)[0], 405)

    def test_it_answers_only_to_names_that_it_was_given(self):
        _, port = serve(self, save("a.json", samples.spans()), "--allow-host", "build.example")
        for host in (f"localhost:{port}", "LOCALHOST", f"[::1]:{port}", "127.0.0.1", "build.example:80"):
            self.assertEqual(get(port, "/metrics", Host=host)[0], 200, host)
        for host in ("other.example", "localhost.example", "127.0.0.1.example", "[::1].example", "[::1",
                     "localhost:80@other.example", "", "x" * 300):
            status, body = get(port, "/metrics", Host=host)
            self.assertEqual(status, 403, host)
            self.assertNotIn("tally_", body)

    def test_bad_usage_is_explained(self):
        _, port = serve(self, save("a.json", samples.spans()))
        for words, cause in [
            (["--listen", port], "choose another"), (["--listen", "70000"], "--listen takes"),
            (["--listen", "name:80"], "numeric"), (["a.json"], "twice"), (["."], "not a plain file"),
            ([save("other.json", {})], "not a tally run"),
        ]:
            self.assertIn(cause, flat(run(TALLY, "serve", "a.json", *words, status=2).stderr))

    def test_prometheus_scrapes_two_programs_and_answers_a_percentile_query(self):
        server = samples.prometheus_tool("prometheus")
        service, paths = build("tests/command/export/programs/service.c"), ["quick.json", "slow.json"]
        programs = [start(self, service, microseconds, stdin=subprocess.PIPE,
                          env={"TALLY_OUT": path, "TALLY_INTERVAL": "0.1"})
                    for path, microseconds in zip(paths, (500, 20000))]
        targets = [f"127.0.0.1:{serve(self, path)[1]}" for path in paths]
        save("prometheus.yml", {"scrape_configs": [{
            "job_name": "tally", "scrape_interval": "250ms", "static_configs": [{"targets": targets}]}]})
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        start(self, server, "--config.file=prometheus.yml", "--storage.tsdb.path=tsdb",
              f"--web.listen-address=127.0.0.1:{port}", stderr=subprocess.DEVNULL)

        def query(expression):
            try:
                status, body = get(port, "/api/v1/query?" + urllib.parse.urlencode({"query": expression}))
            except ConnectionError:
                return []
            return [float(row["value"][1]) for row in json.loads(body)["data"]["result"]] if status == 200 else []

        eventually(lambda: query('count(rate(tally_span_calls_total{span="request"}[1m]) > 0)') == [2])
        for program in programs:
            program.stdin.close()
            self.assertEqual(program.wait(60), 0)
        run(TALLY, "merge", *paths, "--out", "both.json")
        request = load("both.json")["spans"][0]
        eventually(lambda: query('sum(tally_span_time_seconds_count{span="request"})') == [request["calls"]])
        buckets = 'tally_span_time_seconds_bucket{span="request"}'
        for share, key in ((0.5, "p50"), (0.99, "p99")):
            [seconds] = query(f"histogram_quantile({share}, sum by (le) ({buckets}))")
            self.assertLess(abs(seconds * 1e9 / request["metrics"]["time"][key] - 1), 0.51)  # one bucket
        [slow] = query(f'histogram_quantile(0.5, {buckets[:-1]},run="slow.json"}})')
        self.assertGreater(slow, 0.020 / 1.5)


if __name__ == "__main__":
    main()
