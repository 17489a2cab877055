from django.contrib.auth.forms import UserCreationForm
from django.utils.translation import gettext_lazy

from studies.accounts.models import User


class NewAccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username", "email"]
        labels = {"email": gettext_lazy("E-mail address")}
        help_texts = {
            "username": gettext_lazy("Letters, digits and @ . + - _"),
            "email": gettext_lazy("Used only to reset your password."),
        }
