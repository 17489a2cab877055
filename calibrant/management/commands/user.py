import secrets
from argparse import ArgumentParser, Namespace

from allauth.mfa.models import Authenticator

from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from studies.accounts.forms import NewAccountForm
from studies.accounts.members import find_user, set_roles
from studies.errors import InputError
from studies.lifecycle import find_study
from studies.models import Role


class Command(CalibrantCommand):
    help = "Create an account, or set its roles in a study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="create an account, and print its generated password")
        roles = actions.add_parser("roles", help="set an account's roles in a study; none removes it")
        totp = actions.add_parser(
            "reset-totp", help="remove a lost authenticator app, and its recovery codes"
        )
        for action in (create, roles, totp):
            action.add_argument("username")
            add_json_flag(action)
        create.add_argument("--email", default="", help="for password resets")
        create.add_argument(
            "--operator", action="store_true", help="an admin of every study, and of endpoints"
        )
        roles.add_argument("study")
        roles.add_argument("roles", nargs="*", metavar="ROLE", help=", ".join(Role.values))

    def run(self, args: Namespace) -> Report:
        return {"create": self._create, "roles": self._set_roles, "reset-totp": self._reset_totp}[
            args.action
        ](args)

    def _reset_totp(self, args: Namespace) -> Report:
        Authenticator.objects.filter(user=find_user(args.username)).delete()
        return Report(
            {"username": args.username}, f"{args.username} now signs in without an authenticator app."
        )

    def _create(self, args: Namespace) -> Report:
        password = secrets.token_urlsafe(12)
        form = NewAccountForm(
            {"username": args.username, "email": args.email, "password1": password, "password2": password}
        )
        if not form.is_valid():
            raise InputError(" ".join(str(error) for errors in form.errors.values() for error in errors))
        form.instance.is_superuser = args.operator
        name = form.save().username
        return Report(
            {"username": name, "password": password}, f"Created {name}, with the password {password}"
        )

    def _set_roles(self, args: Namespace) -> Report:
        if unknown := set(args.roles) - set(Role.values):
            raise InputError(f"There is no role {min(unknown)!r} (roles: {', '.join(Role.values)}).")
        set_roles(find_study(args.study), find_user(args.username), args.roles, actor=None)
        return Report({"roles": args.roles}, f"Roles of {args.username}: {', '.join(args.roles) or 'none'}.")
