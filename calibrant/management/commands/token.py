from argparse import ArgumentParser, Namespace
from typing import Any

from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.tables import table
from leaderboard.models import Token
from leaderboard.tokens import issue_token, revoke_token
from studies.accounts.models import User
from studies.errors import InputError
from studies.lifecycle import find_study
from studies.models import Study

COLUMNS = ["id", "name", "user", "scope", "hint", "revoked"]


class Command(CalibrantCommand):
    help = "Make, list or revoke a study's API tokens."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="print a new token, once")
        listing = actions.add_parser("list", help="list tokens, without their secrets")
        revoke = actions.add_parser("revoke", help="stop a token from working")
        for action in (create, listing, revoke):
            action.add_argument("study")
            add_json_flag(action)
        create.add_argument("user", help="its owner, who must hold the role")
        create.add_argument(
            "--scope",
            required=True,
            action="append",
            choices=[*Token.Scope.values, Token.READ_PROTECTED],
            help=f"what it may do; give it again to add {Token.READ_PROTECTED}",
        )
        create.add_argument("--name", default="command line", help="what will use it")
        revoke.add_argument("id", type=int)

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        if args.action == "create":
            return self._create(study, args)
        if args.action == "revoke":
            token = revoke_token(study.tokens.all(), args.id)
            return Report({"id": token.pk, "revoked": True}, f"The token {token.name} is revoked.")
        tokens = [_describe(token) for token in study.tokens.select_related("user").order_by("pk")]
        shown = [token | {"scope": " ".join(token["scopes"])} for token in tokens]
        rows = [[token[column] for column in COLUMNS] for token in shown]
        return Report({"tokens": tokens}, table(COLUMNS, rows) if rows else "The study has no tokens.")

    def _create(self, study: Study, args: Namespace) -> Report:
        user = User.objects.filter(username__iexact=args.user).first()
        if user is None:
            raise InputError(f"There is no user {args.user!r}.")
        scopes = set(args.scope) - {Token.READ_PROTECTED}
        if len(scopes) != 1:
            raise InputError(
                f"Give one of the scopes {', '.join(Token.Scope.values)}. "
                f"Only {Token.READ_PROTECTED} can be added to it."
            )
        reads_protected = Token.READ_PROTECTED in args.scope
        token, secret = issue_token(study, user, scopes.pop(), args.name, reads_protected=reads_protected)
        self.note("Keep this token safe. It cannot be shown again.")
        return Report(_describe(token) | {"token": secret}, secret)


def _describe(token: Token) -> dict[str, Any]:
    values = [
        token.pk,
        token.name,
        token.user.username,
        token.scope,
        token.hint,
        token.revoked_at is not None,
    ]
    return dict(zip(COLUMNS, values, strict=True)) | {"scopes": token.scopes}
