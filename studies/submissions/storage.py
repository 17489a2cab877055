"""A form or its response can hold a secret or quote a transcript, so the database gets it encrypted."""

import base64
import hashlib
import json
from typing import Any

from cryptography.fernet import Fernet
from django.db.models import QuerySet

from studies.submissions.models import Submission


def digest_of(key: str) -> str:
    return hashlib.sha256(f"digest {key}".encode()).hexdigest()


def stored_under(key: str) -> QuerySet[Submission]:
    return Submission.objects.filter(pk=digest_of(key))


def encrypt(key: str, content: dict[str, Any]) -> str:
    return _cipher(key).encrypt(json.dumps(content).encode()).decode()


def decrypt(key: str, submission: Submission) -> dict[str, Any]:
    content: dict[str, Any] = json.loads(_cipher(key).decrypt(submission.encrypted))
    return content


def _cipher(key: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(f"cipher {key}".encode()).digest()))
