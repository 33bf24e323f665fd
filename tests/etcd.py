"""What tests/apiserver asks of its etcd: `etcd.py ADDRESS revision`, or `etcd.py ADDRESS delete-since REVISION`."""

import base64
import http.client
import json
import sys

MOST_IN_TRANSACTION = 128
EVERY_KEY = {"key": base64.b64encode(b"/registry/").decode(), "range_end": base64.b64encode(b"/registry0").decode()}

etcd = http.client.HTTPConnection(sys.argv[1])


def ask(what, request):
    etcd.request("POST", f"/v3/kv/{what}", json.dumps(request))
    response = etcd.getresponse()
    if response.status != 200:
        sys.exit(f"etcd: {response.read().decode()}")
    return json.load(response)


if sys.argv[2] == "revision":
    print(ask("range", {**EVERY_KEY, "count_only": True})["header"]["revision"])
else:
    created = ask("range", {**EVERY_KEY, "keys_only": True, "min_create_revision": int(sys.argv[3]) + 1})
    deletions = [{"request_delete_range": {"key": entry["key"]}} for entry in created.get("kvs", [])]
    for start in range(0, len(deletions), MOST_IN_TRANSACTION):
        ask("txn", {"success": deletions[start : start + MOST_IN_TRANSACTION]})
