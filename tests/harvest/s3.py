"""A real S3 server on loopback: Ceph's gateway, with one monitor and one storage daemon that keeps all in memory."""

import json
import shutil
import socket
import subprocess
import uuid
from contextlib import ExitStack, contextmanager

import pytest

from tests.waiting import wait_for

PORT = 7480
ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "harvest",
    "AWS_SECRET_ACCESS_KEY": "only-for-this-test",
    "AWS_ENDPOINT_URL": f"http://127.0.0.1:{PORT}",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}
GUEST = "guest"  # the name, key and secret of a user who may do only what a bucket's policy allows
CONFIGURATION = """
[global]
fsid = {fsid}
mon host = v2:127.0.0.1:3300
public addr = 127.0.0.1
cluster addr = 127.0.0.1
run dir = {folder}
admin socket = ""
crash dir = {folder}
log file = {folder}/$name.log
mon cluster log file = {folder}/cluster.log
auth cluster required = none
auth service required = none
auth client required = none
ms mon client mode = crc
mon data = {folder}/monitor
mon data avail crit = 0
paxos propose interval = 0.01
paxos min wait = 0.001
osd data = {folder}/storage
osd objectstore = memstore
osd crush chooseleaf type = 0
osd pool default size = 1
osd pool default pg num = 1
osd pool default pg autoscale mode = off
rgw data = {folder}
rgw frontends = beast endpoint=127.0.0.1:{port}
"""


@contextmanager
def s3_server(folder):
    """Its ports are fixed, so start it in a private network."""
    if not all(map(shutil.which, ("ceph-mon", "ceph-osd", "radosgw"))):
        pytest.skip("This needs Ceph's S3 gateway. Run .ci/install-cluster-tools.")
    (folder / "storage").mkdir(parents=True)
    (folder / "ceph.conf").write_text(CONFIGURATION.format(fsid=uuid.uuid4(), folder=folder, port=PORT))
    with ExitStack() as stack:
        log = stack.enter_context((folder / "output.log").open("w"))

        def argv(line):
            return [*line.split(), "--conf", str(folder / "ceph.conf")]

        def run(line):
            subprocess.run(argv(line), stdout=log, stderr=log, check=True, timeout=90)

        def start(line):
            process = subprocess.Popen(argv(line), stdout=log, stderr=log)
            stack.callback(process.wait)
            stack.callback(process.kill)

        run("ceph-mon --id a --mkfs --keyring /dev/null")
        start("ceph-mon --id a -f")
        run("ceph osd create")
        run("ceph-osd --id 0 --mkfs")
        start("ceph-osd --id 0 -f")
        keys = f"--access-key {ENVIRONMENT['AWS_ACCESS_KEY_ID']} --secret {ENVIRONMENT['AWS_SECRET_ACCESS_KEY']}"
        run(f"radosgw-admin user create --uid harvest --display-name harvest {keys}")
        run(f"radosgw-admin user create --uid guest --display-name guest --access-key {GUEST} --secret {GUEST}")
        start("radosgw -f")
        wait_for(_listening)
        yield


def allow_guest(files, bucket, *actions):
    statement = {
        "Effect": "Allow",
        "Principal": {"AWS": [f"arn:aws:iam:::user/{GUEST}"]},
        "Action": [f"s3:{action}" for action in actions],
        "Resource": [f"arn:aws:s3:::{bucket}", f"arn:aws:s3:::{bucket}/*"],
    }
    files.call_s3(
        "put_bucket_policy", Bucket=bucket, Policy=json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    )


def _listening():
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", PORT)) == 0
