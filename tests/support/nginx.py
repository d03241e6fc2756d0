"""An nginx process with HTTPS on loopback, configured with the `location` block in docs/hosting.md."""

import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from support.servers import wait_until

EXECUTABLE = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
HOSTING_DOCS_PATH = Path(__file__).parents[2] / "docs" / "hosting.md"


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def run_proxy(directory, port, upstream_port):
    location = re.search(r"```nginx\n(.*?)```", HOSTING_DOCS_PATH.read_text(), re.DOTALL)[1]
    location = location.replace(":5006", f":{upstream_port}")
    certificate_command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key.pem -out certificate.pem"
    )
    subprocess.run(certificate_command.split(), cwd=directory, check=True, capture_output=True)
    ssl_directives = "ssl_certificate certificate.pem; ssl_certificate_key key.pem;"
    temp_path_directives = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (directory / "nginx.conf").write_text(
        f"""daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
        http {{ access_log off; {temp_path_directives}
            server {{ listen 127.0.0.1:{port} ssl; {ssl_directives} {location} }} }}"""
    )
    with subprocess.Popen([EXECUTABLE, "-p", directory, "-c", "nginx.conf"]) as process:
        try:
            wait_until(lambda: _is_listening(port))
            yield
        finally:
            process.terminate()
