"""A conversion webhook on loopback. In v1, `spec.colour` is called `spec.paint`. It prints its port."""
import http.server
import json
import ssl


def convert(item, version):
    old, new = ("colour", "paint") if version.endswith("/v1") else ("paint", "colour")
    spec = {new if key == old else key: value for key, value in item["spec"].items()}
    return {**item, "apiVersion": version, "spec": spec}


class Convert(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        converted = [convert(item, request["desiredAPIVersion"]) for item in request["objects"]]
        review["response"] = {"uid": request["uid"], "result": {"status": "Success"}, "convertedObjects": converted}
        body = json.dumps(review).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("cert.pem", "key.pem")
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Convert)
server.socket = tls.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()
