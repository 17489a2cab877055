"""Which peers may say who the visitor is. Waitress knows one address, and a container's proxy has no fixed one."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from waitress.proxy_headers import proxy_headers_middleware

Network = IPv4Network | IPv6Network
logger = logging.getLogger(__name__)


def trusted_networks(trusted: str) -> list[Network]:
    """`trusted` is addresses and networks between commas, or `*` for any peer."""
    networks = []
    for entry in filter(None, map(str.strip, trusted.replace("*", "0.0.0.0/0,::/0").split(","))):
        try:
            networks.append(ip_network(entry, strict=False))
        except ValueError:
            logger.warning(
                "CALIBRANT_TRUSTED_PROXY has an entry that is no address or network. It is ignored."
            )
    return networks


def visitor_of(peer: str, forwarded_for: str, networks: list[Network]) -> str:
    """Who is asking, for limits. Of IPv6 it is the /64, since one subscriber has every address in that."""
    address = ip_address(peer)
    if any(address in network for network in networks):
        named = forwarded_for.rpartition(",")[2].strip(' "')
        # Some proxies add the port.
        if named.startswith("[") or named.count(":") == 1:
            named = named[1:].partition("]")[0] if named.startswith("[") else named.partition(":")[0]
        with suppress(ValueError):
            address = ip_address(named)
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return str(address)


def behind_proxies(application: WSGIApplication, networks: list[Network]) -> WSGIApplication:
    believing: WSGIApplication = proxy_headers_middleware(
        application, "*", trusted_proxy_headers={"x-forwarded-for", "x-forwarded-proto"}
    )
    clearing: WSGIApplication = proxy_headers_middleware(application)

    @cache
    def warn_once() -> None:
        logger.warning(
            "A request was forwarded by a peer that is not in CALIBRANT_TRUSTED_PROXY. "
            "If that is your proxy, all of its visitors share one limit on failed sign-ins and on CPU."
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
