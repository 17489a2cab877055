"""What a site meets behind a proxy, a load balancer and a Redis with TLS."""

import http.client
import ipaddress
import socket
import ssl
import threading
import tomllib
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.core.exceptions import ImproperlyConfigured
from kombu import Connection
from packaging.requirements import Requirement
from redis import Redis, RedisError

from calibrant.server import WebServer
from calibrant.settings.broker import checking_certificates
from studies.files.limits import MAX_FILE_BYTES
from tests.shared_data import CHECKOUT


def self_signed(path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.now(UTC), timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    return path


def is_trusted(certificate, url, connect):
    """Whether the client finishes a handshake with a server that has this certificate, and speaks to it."""
    context, heard = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    context.load_cert_chain(certificate)

    def accept():
        with suppress(OSError), listener, context.wrap_socket(listener.accept()[0], server_side=True) as peer:
            heard.append(peer.recv(1))

    listener = socket.create_server(("127.0.0.1", 0))
    listener.settimeout(10)
    url, server = url.format(port=listener.getsockname()[1]), threading.Thread(target=accept)
    server.start()
    with pytest.raises(RedisError):
        connect(url)
    server.join()
    return any(heard)


def as_celery(url):
    with Connection(url) as connection:
        connection.transport.establish_connection()
        connection.transport.create_channel(connection.transport)


def test_redis_over_tls_checks_the_certificate_and_the_name(tmp_path):
    certificate = self_signed(tmp_path / "redis.pem")
    bare, trusting = "rediss://127.0.0.1:{port}/0", f"?ssl_ca_certs={certificate}"
    for connect in (as_celery, lambda url: Redis.from_url(url, retry=None).ping()):
        for url, expected in [
            (bare, False),
            (bare + trusting, True),
            ("rediss://localhost:{port}/0" + trusting, False),
            (bare + "?ssl_cert_reqs=CERT_NONE", True),
        ]:
            assert is_trusted(certificate, checking_certificates(url), connect) == expected, url
    assert checking_certificates("redis://redis/0") == "redis://redis/0"
    with pytest.raises(ImproperlyConfigured, match="required or none"):
        checking_certificates(bare + "?ssl_cert_reqs=requierd")


def test_the_health_check_alone_answers_any_host(client, db, settings):
    settings.SECURE_SSL_REDIRECT = True
    assert client.get("/healthz", headers={"host": "10.1.2.3:8000"}).json() == {"status": "ok"}
    assert client.get("/api/schema/", headers={"host": "10.1.2.3:8000"}).status_code == 400


@pytest.fixture
def serving(monkeypatch, settings):
    """The real web server, around an application that says who its visitor is."""

    def visitor(environ, start_response):
        start_response("200 OK", [])
        return [environ["REMOTE_ADDR"].encode()]

    monkeypatch.setattr("calibrant.server.get_wsgi_application", lambda: visitor)
    settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS]

    @contextmanager
    def serve(trusted=""):
        settings.TRUSTED_PROXY = trusted
        server, stop = WebServer("127.0.0.1", 0)._server, threading.Event()

        def loop():
            while not stop.is_set():
                server.asyncore.loop(timeout=0.01, map=server._map, count=1)

        thread = threading.Thread(target=loop)
        thread.start()
        try:
            yield ("127.0.0.1", int(server.effective_port))
        finally:
            stop.set()
            thread.join()
            server.task_dispatcher.shutdown()
            server.asyncore.close_all(server._map)

    return serve


@pytest.mark.parametrize(
    "trusted, is_believed",
    [
        ("", False),
        ("172.18.0.1", False),
        ("127.0.0.1", True),
        ("172.16.0.0/12, 127.0.0.0/8", True),
        ("*", True),
    ],
)
def test_only_a_trusted_proxy_names_the_visitor(serving, caplog, trusted, is_believed):
    with serving(trusted) as address, closing(http.client.HTTPConnection(*address, timeout=10)) as proxy:
        for _ in range(2):
            proxy.request("GET", "/", headers={"X-Forwarded-For": "198.51.100.1, 192.0.2.7"})
            assert proxy.getresponse().read() == (b"192.0.2.7" if is_believed else b"127.0.0.1")
    assert caplog.text.count("CALIBRANT_TRUSTED_PROXY") == (not is_believed)


def test_the_server_takes_an_upload_of_the_largest_size_stated(serving):
    def answer(address, size):
        with socket.create_connection(address, timeout=10) as browser:
            browser.sendall(b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n" % size)
            browser.shutdown(socket.SHUT_WR)
            return browser.recv(12)

    with serving() as address:
        # It waits for the body of one that it takes, and so has nothing to say.
        assert answer(address, MAX_FILE_BYTES + 100_000) == b""
        assert answer(address, 2 * MAX_FILE_BYTES) == b"HTTP/1.1 413"


def test_no_workbook_reader_that_garbles_line_ends_is_allowed():
    declared = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    [reader] = [each for each in map(Requirement, declared) if each.name == "python-calamine"]
    assert "0.5.3" not in reader.specifier
