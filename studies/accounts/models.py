from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.functions import Lower
from django.utils.translation import gettext_lazy


class User(AbstractUser):
    """A person. A superuser is a site operator: an admin of every study, who alone defines endpoints."""

    synthetic = models.BooleanField(default=False, help_text="Made by the demo.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                Lower("username"),
                name="one_user_per_name",
                violation_error_message=gettext_lazy("That username is taken."),
            )
        ]
