"""A real Ray cluster and a real S3 server, in a network that has only loopback."""

import importlib.util
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest import mock

import psutil
import pytest

from browsercrawl.model.errors import CannotContinue
from tests.crawling import read_records
from tests.harvest import s3
from tests.harvest.support import add_domain, assert_revisits_resolve, column, whole_urls
from tests.waiting import alive, wait_for

ADDRESS = "127.0.0.1:6379"
ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(16),
    "RAY_health_check_initial_delay_ms": "1000",  # these three shorten the half minute that a lost node costs
    "RAY_health_check_period_ms": "1000",
    "RAY_health_check_failure_threshold": "4",
}
COMPARED = "outcome", "stopped_by", "pages", "objects", "bytes"


class Cluster:
    """Each node has a temporary folder of its own, as it would on its own machine."""

    def __init__(self, folder):
        self.folder = folder
        self.nodes = []

    def add(self, *options):
        number = len(self.nodes)
        (scratch := self.folder / f"n{number}").mkdir()
        common = f"--block --disable-usage-stats --node-ip-address 127.0.0.1 --object-store-memory 80000000 \
                   --min-worker-port {20000 + 500 * number} --max-worker-port {20499 + 500 * number}"
        (scratch / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")  # or it asks which cloud this is
        ray = ["env", f"TMPDIR={scratch}", f"HOME={scratch}", sys.executable, "-m", "ray.scripts.scripts", "start"]
        with (log := self.folder / f"n{number}.log").open("w") as output:
            self.nodes.append(psutil.Popen([*ray, *common.split(), *options], stdout=output, stderr=subprocess.STDOUT))
        wait_for(lambda: "Ray runtime started" in log.read_text() or self.nodes[-1].poll() is not None)
        assert self.nodes[-1].poll() is None, log.read_text()

    def jobs_on(self, node):
        found = []
        for process in node.children(recursive=True):
            with suppress(psutil.Error):
                found += [process] if "harvest.process" in " ".join(process.cmdline()) else []
        return found

    def kill(self, node):
        with suppress(psutil.NoSuchProcess):
            for process in node, *node.children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        node.wait()


@pytest.fixture
def cluster(harvester, monkeypatch):
    if not all(map(importlib.util.find_spec, ("ray", "fsspec", "s3fs"))):
        pytest.skip("This needs the cluster extra. Run .ci/install-cluster-tools.")
    for name, value in (ENVIRONMENT | s3.ENVIRONMENT).items():
        monkeypatch.setenv(name, value)
    started = Cluster(Path(tempfile.mkdtemp(prefix="ray")))  # short, because it holds Unix sockets
    try:
        started.add("--head", "--num-cpus", "0", "--include-dashboard", "false", "--temp-dir", f"{started.folder}/r")
        for _ in range(2):
            started.add("--address", ADDRESS, "--num-cpus", "2")
        yield started
    finally:
        for node in started.nodes:
            started.kill(node)
        shutil.rmtree(started.folder, ignore_errors=True)


def assert_probe_needs_listing(bucket):
    from browsercrawl.harvest.store import Store

    with mock.patch.dict(os.environ, AWS_ACCESS_KEY_ID=s3.GUEST, AWS_SECRET_ACCESS_KEY=s3.GUEST):
        s3.allow_guest(bucket, "harvests", "GetObject", "PutObject", "DeleteObject")
        with pytest.raises(CannotContinue, match="s3:ListBucket"):
            Store("s3://harvests/guest").probe()
        s3.allow_guest(bucket, "harvests", "GetObject", "PutObject", "DeleteObject", "ListBucket")
        Store("s3://harvests/guest").probe()
    assert not bucket.find("harvests")


def test_a_cluster_that_loses_a_node_and_its_driver_ends_like_a_local_run(harvester, cluster):
    server, registry = harvester.server, harvester.registry
    urls = {
        f"d{n:02d}.test": add_domain(server, f"d{n:02d}.test", 7 if n % 10 else 12, side=50, script=n == 1, delay=0.1)
        for n in range(40)
    }
    harvester("domains", "add", *urls)
    # One page at a time makes it certain which of them fit under the limit.
    settings = {"politeness": {"pages_per_host": 1, "pages_per_address": 4}, "limits": {"pages": 9}}
    local = harvester.harvest("local", **settings)
    assert sorted(set(column(local, "outcome").values())) == ["complete", "page-limit"]

    with s3.s3_server(harvester.folder / "s3"):
        import fsspec

        bucket = fsspec.filesystem("s3", use_listings_cache=False, skip_instance_cache=True)
        bucket.mkdir("harvests")
        assert_probe_needs_listing(bucket)

        def checkpoints():
            return [key for key in bucket.find("harvests/far") if "/checkpoint-" in key]

        server.log.clear()
        harvester("snapshot", "create", "far", "--profile", harvester.profile(**settings))
        placement = "--cluster", ADDRESS, "--store", "s3://harvests", "--checkpoint-every", "1s"
        driver = harvester.start("snapshot", "activate", "far", *placement, "--domains-per-job", 20)
        wait_for(lambda: len(checkpoints()) == 2 and len(server.log) > 200)
        assert cluster.jobs_on(cluster.nodes[1])
        cluster.kill(cluster.nodes[1])

        def one_job_is_home():
            return (registry / "far/jobs").exists() and list(registry.glob("far/jobs/*/ledger.sqlite"))

        wait_for(one_job_is_home)
        server_log_length = len(server.log)
        wait_for(lambda: len(server.log) > server_log_length + 30)
        working = cluster.jobs_on(cluster.nodes[2])
        harvester.stop(driver)
        wait_for(lambda: not alive(working))
        assert (harvester.status("far"), bool(working)) == ("interrupted", True)
        harvester("snapshot", "resume", "far")

        assert column(harvester.history("far"), *COMPARED) == column(local, *COMPARED)
        totals = [[row[name] for name in COMPARED[2:]] for row in harvester.rows("snapshot", "list")]
        assert totals[0] == totals[1]
        assert whole_urls(read_records(registry / "far")) == whole_urls(read_records(registry / "local"))
        assert sum(len(server.hits(f"https://{name}/")) == 1 for name in urls) > 25  # checkpoints spared the rest
        assert not checkpoints()
        harvester("verify", registry / "far", "--files-only")

    # A stage after a local one, through a folder: the earlier files travel to the node, and do not come back.
    later = harvester.harvest("later", "--based-on", "local", activation=("--cluster", ADDRESS))
    assert column(later, "outcome", "pages") == {f"d{n}0.test": ["complete", 12] for n in range(4)}
    assert sum(record.type == "revisit" for record in read_records(registry / "later")) >= 4 * 18
    assert_revisits_resolve(read_records(registry))
    assert sorted(path.name for path in (registry / "later").iterdir() if path.is_dir()) == ["jobs"]
