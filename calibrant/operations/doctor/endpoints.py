import os
import re

import httpx2
from django.conf import settings

from calibrant.operations.doctor.findings import Finding
from runs.keys import PASTED_KEY, UnusableVariable, expand, read_secrets
from runs.models import Endpoint


def check_endpoint(endpoint: Endpoint, timeout: float) -> Finding:
    """Asks for its list of models, which costs nothing and sends no transcript."""
    url, variable = endpoint.base_url, endpoint.api_key_env
    if endpoint.has_pasted_key:
        return Finding("endpoint", "fault", f"{url} was not tried.", PASTED_KEY)
    key = os.environ.get(variable, "").strip() if variable else ""
    if variable and not key:
        detail = f"{url} was not tried, because {variable} is not set here."
        if settings.EMBEDDED_WORKER:
            return Finding("endpoint", "fault", detail, f"Set {variable} to its key, and restart the site.")
        return Finding("endpoint", "warning", detail, "Run the doctor where a worker runs.")
    if key and not re.fullmatch(r"[!-~]+", key):
        return Finding(
            "endpoint", "fault", f"{variable} holds characters that no key has.", "Copy the key again."
        )
    try:
        extras = expand(endpoint.extras, read_secrets(endpoint.extras))
    except UnusableVariable as error:
        detail = f"{url} was not tried. {error}"
        if settings.EMBEDDED_WORKER:
            return Finding("endpoint", "fault", detail, "Set it, and restart the site.")
        return Finding("endpoint", "warning", detail, "Run the doctor where a worker runs.")
    headers = {"authorization": f"Bearer {key or 'none'}"} | extras.get("headers", {})
    try:
        with httpx2.stream(
            "GET",
            f"{url}/models",
            headers=headers,
            params=extras.get("query"),
            timeout=timeout,
            follow_redirects=False,
        ) as reply:
            status = reply.status_code
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        detail = f"{url} could not be reached ({type(error).__name__})."
        return Finding(
            "endpoint", "fault", detail, "Check its address, that it is running, and any firewall or proxy."
        )
    detail = f"{url} answers with HTTP {status}."
    if status == 200:
        return Finding("endpoint", "ok", f"{url} answers.")
    if status in (401, 403):
        remedy = (
            f"Check the key in {variable}." if variable else "Define it with the variable that holds its key."
        )
        return Finding("endpoint", "fault", detail, remedy)
    if 300 <= status < 400:
        return Finding(
            "endpoint", "fault", detail, "Redirects are never followed. Define it by its final address."
        )
    if status in (404, 405, 501):
        remedy = (
            "It may only lack a list of models. If runs fail, check its address, which often ends in /v1."
        )
        return Finding("endpoint", "warning", detail, remedy)
    return Finding(
        "endpoint",
        "warning" if status == 429 else "fault",
        detail,
        "Check the server, or its provider's status.",
    )
