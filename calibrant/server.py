"""The web server behind `serve` and `demo`."""

import gc
import signal
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import reverse
from waitress import create_server

from calibrant.operations.proxies import behind_proxies, trusted_networks
from calibrant.serving.bodies import Channel
from calibrant.serving.pools import Pools
from calibrant.serving.precedence import SWITCH_SECONDS
from calibrant.sqlite3.checkpoints import checkpoints_apart
from studies.errors import InputError
from studies.files.limits import MAX_FILE_BYTES, MEGABYTE

# Well above what the public's waiting requests can hold, and below the 512 sockets that Windows can watch.
CONNECTIONS = 400
# At Waitress's 8 KB, a large upload keeps busy the one thread that reads every request.
_READ_BYTES = MEGABYTE // 4
_REST_OF_THE_FORM = 16 * MEGABYTE
# A garbage collection stops every thread, so the young are collected in small amounts.
_GC_THRESHOLDS = 2_000, 10, 50
_EVERY_INTERFACE = ("0.0.0.0", "::")


def add_address_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1, this machine alone")
    parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 takes any free port")


class WebServer:
    """Listens as soon as it is made, so that a taken port is reported before any slow work."""

    def __init__(self, host: str, port: int) -> None:
        if not 0 <= port <= 65535:
            raise InputError(f"{port} is not a port number.")
        proxies = trusted_networks(settings.TRUSTED_PROXY)
        application = behind_proxies(get_wsgi_application(), proxies)
        listeners: dict[int, Any] = {}
        try:
            self._server: Any = create_server(
                application,
                map=listeners,
                host=host,
                port=port,
                _dispatcher=Pools(settings.PUBLIC_CPU_SHARE, proxies),
                recv_bytes=_READ_BYTES,
                connection_limit=CONNECTIONS,
                max_request_body_size=MAX_FILE_BYTES + _REST_OF_THE_FORM,
                # This server never speaks TLS itself, so with an https address every request came through a proxy.
                url_scheme="https" if settings.BEHIND_TLS else "http",
                clear_untrusted_proxy_headers=False,
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot listen on {host}:{port}: {error}. Try another --host or --port."
            ) from None
        for listener in listeners.values():
            listener.channel_class = Channel
        # A name such as localhost may stand for several addresses.
        listening = getattr(self._server, "effective_listen", None)
        port = listening[0][1] if listening else self._server.effective_port
        name = "127.0.0.1" if host in _EVERY_INTERFACE else f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS.append(name)
        self.url = settings.PUBLIC_URL or f"http://{name}:{port}"

    def run(self) -> None:
        """Serves until Ctrl-C or SIGTERM, and then lets the requests under way finish."""
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        _load_pages()
        sys.setswitchinterval(SWITCH_SECONDS)
        gc.set_threshold(*_GC_THRESHOLDS)
        with checkpoints_apart():
            self._server.run()


def _load_pages() -> None:
    """Now, and not for the first request. The garbage collector stops every thread, so it is spared all that."""
    reverse("home")
    gc.freeze()
