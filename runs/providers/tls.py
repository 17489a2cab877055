"""Which certificates a client trusts."""

import ssl


def context_for(url: str) -> ssl.SSLContext:
    """For a client that calls this address alone, and follows no redirect."""
    import httpx2  # slow to import, and most commands never call a model

    # Reading the system's certificates is most of the cost of a new client, so plain HTTP trusts none.
    if url.startswith("http://"):
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return httpx2.create_ssl_context()
