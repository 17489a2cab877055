from urllib.parse import parse_qsl, urlencode

from django.core.exceptions import ImproperlyConfigured


def checking_certificates(redis_url: str) -> str:
    """Celery takes any certificate at a `rediss://` address, unless the address itself says otherwise."""
    if not redis_url.lower().startswith("rediss://"):
        return redis_url
    address, _, query = redis_url.partition("?")
    options = dict(parse_qsl(query))
    # Celery and redis-py read only this spelling alike, and Celery checks nothing after a misspelling.
    demand = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    if demand not in ("required", "optional", "none"):
        raise ImproperlyConfigured("In REDIS_URL, ssl_cert_reqs must be required or none.")
    options["ssl_cert_reqs"] = demand
    options.setdefault("ssl_check_hostname", "false" if demand == "none" else "true")
    return f"{address}?{urlencode(options)}"
