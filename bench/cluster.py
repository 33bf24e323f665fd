"""A real API server with many objects in it."""
import http.client
import json
import os
import ssl
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

ROOT = Path(__file__).resolve().parent.parent
FIELDS = 20
LONG_ONE_IN = 100


@contextmanager
def running() -> Iterator[Path]:
    """Starts a server, points `KUBECONFIG` at it, and gives a folder to work in."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for variable in [variable for variable in os.environ if variable.startswith("HELM_")]:
            del os.environ[variable]
        os.environ["KUBECONFIG"] = str(folder / "cluster/kubeconfig")
        try:
            subprocess.run([ROOT / "tests/apiserver", "up", folder / "cluster"], check=True)
            yield folder
        finally:
            subprocess.run([ROOT / "tests/apiserver", "down", folder / "cluster"])


def release_build() -> Path:
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    return ROOT / "target/release/crdlint"


def fill(first: int, end: int) -> None:
    """Creates the objects with these numbers, of the first generated CRD."""
    config = json.loads(subprocess.check_output(["kubectl", "config", "view", "--raw", "--output=json"]))
    address, token = urlsplit(config["clusters"][0]["cluster"]["server"]).netloc, config["users"][0]["user"]["token"]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda offset: create(range(first + offset, end, 4), address, token), range(4)))


def create(numbers: range, address: str, token: str) -> None:
    # The test server has a certificate of its own making.
    context = ssl.create_default_context()
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    connection = http.client.HTTPSConnection(address, context=context)
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    for number in numbers:
        spec = {f"field{field}": "short" for field in range(FIELDS)}
        if number % LONG_ONE_IN == 0:
            spec["field0"] = "now too long"
        body = {"apiVersion": "example.com/v1", "kind": "Kind0", "metadata": {"name": f"o{number}"}, "spec": spec}
        connection.request("POST", "/apis/example.com/v1/namespaces/default/kind0s", json.dumps(body), headers)
        response = connection.getresponse()
        answer = response.read()
        if response.status != 201:
            sys.exit(answer.decode())
