"""Which peers may say who the visitor is. Waitress knows one address, and a container's proxy has no fixed one."""

import logging
from collections.abc import Iterable
from functools import cache
from ipaddress import ip_address, ip_network
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from waitress.proxy_headers import proxy_headers_middleware

logger = logging.getLogger(__name__)


def behind_proxies(application: WSGIApplication, trusted: str) -> WSGIApplication:
    """`trusted` is addresses and networks between commas, or `*` for any peer."""
    networks = []
    for entry in filter(None, map(str.strip, trusted.replace("*", "0.0.0.0/0,::/0").split(","))):
        try:
            networks.append(ip_network(entry, strict=False))
        except ValueError:
            logger.warning(
                "CALIBRANT_TRUSTED_PROXY has an entry that is no address or network. It is ignored."
            )
    believing: WSGIApplication = proxy_headers_middleware(
        application, "*", trusted_proxy_headers={"x-forwarded-for", "x-forwarded-proto"}
    )
    clearing: WSGIApplication = proxy_headers_middleware(application)

    @cache
    def warn_once() -> None:
        logger.warning(
            "A request was forwarded by a peer that is not in CALIBRANT_TRUSTED_PROXY. "
            "If that is your proxy, all of its visitors share one limit on failed sign-ins."
        )

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if networks:
            peer = ip_address(environ["REMOTE_ADDR"])
            if any(peer in network for network in networks):
                return believing(environ, start_response)
        if "HTTP_X_FORWARDED_FOR" in environ:
            warn_once()
        return clearing(environ, start_response)

    return serve
