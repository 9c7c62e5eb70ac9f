"""`ister user`."""

import getpass
import sys
from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from ister.accounts import grants, users
from ister.accounts.app_passwords import create_app_password
from ister.accounts.models import User
from ister.accounts.tokens import create_api_token
from ister.accounts.visibility import visible_libraries
from ister.catalog.libraries import library_named
from ister.command import IsterCommand
from ister.errors import IsterError


class Command(IsterCommand):
    help = "Adds, limits and lists users, sets passwords and makes API tokens and app passwords."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="add a user")
        add.add_argument("--admin", action="store_true", help="may manage the server")
        password = actions.add_parser("password", help="set a user's password")
        password.add_argument(
            "--end-tokens", action="store_true", help="also revoke API tokens and app passwords"
        )
        limit = actions.add_parser("limit", help="change, lift or show what a user sees")
        for action in (add, limit):
            libraries, age = (action.add_mutually_exclusive_group() for _ in range(2))
            libraries.add_argument(
                "--only",
                nargs="+",
                action="extend",
                metavar="LIBRARY",
                help="sees these, and no later one",
            )
            age.add_argument(
                "--max-age", type=int, metavar="N", help="sees nothing rated above this age"
            )
            if action is limit:
                libraries.add_argument("--all", action="store_true", help="sees every open library")
                age.add_argument("--no-max-age", action="store_true", help="lift the age limit")
        token = actions.add_parser("token", help="print a new bearer token for the API")
        app = actions.add_parser("app-password", help="print a new password for Subsonic and OPDS")
        app.add_argument("--label", default="command line", help="which app it is for")
        actions.add_parser("list", help="list the users")
        for action in (add, limit, password, token, app):
            action.add_argument("name")
        for action in (add, password):
            action.add_argument(
                "--password-stdin", action="store_true", help="read the password from stdin"
            )

    def handle(self, *, action: str, **options: Any) -> None:
        if action == "add":
            password = _password(options["password_stdin"])
            with transaction.atomic():
                user = users.add_user(options["name"], password=password, is_admin=options["admin"])
                _limit(user, options)
            self.stdout.write(f"Added the {_role(user)} {user.name}.")
            if user.is_limited:
                self.stdout.write(_what_is_seen(user))
            if password is None:
                self.stdout.write(f"To sign in, set a password: ister user password {user.name}")
        elif action == "limit":
            _limit(user := users.user_named(options["name"]), options)
            self.stdout.write(_what_is_seen(user))
        elif action == "password":
            user = users.user_named(options["name"])
            users.set_password(user, _password(options["password_stdin"]) or "")
            self.stdout.write(f"Set the password of {user.name}.")
            if options["end_tokens"]:
                users.end_tokens(user)
            elif users.has_tokens(user):
                self.stdout.write("Their API tokens and app passwords stay: see --end-tokens.")
        elif action == "token":
            self.stdout.write(create_api_token(users.user_named(options["name"]), "command line"))
        elif action == "app-password":
            user = users.user_named(options["name"])
            self.stdout.write(create_app_password(user, options["label"]))
        else:
            for user in User.objects.order_by("folded_name"):
                self.stdout.write(f"{user.name}\t{_role(user)}")


@transaction.atomic
def _limit(user: User, options: dict[str, Any]) -> None:
    if options["only"]:
        grants.limit_to(user, [library_named(name) for name in options["only"]])
    elif options.get("all"):
        grants.set_only_granted(user, only_granted=False)
    if options["max_age"] is not None or options.get("no_max_age"):
        grants.set_max_age(user, options["max_age"])


def _what_is_seen(user: User) -> str:
    names = ", ".join(map(str, visible_libraries(user).order_by("name"))) or "no library"
    if user.is_admin:
        return f"{user} is an admin, and sees everything."
    seen = f"{user} sees {names}, and {'no later' if user.only_granted else 'each later open'} one."
    if user.max_age is not None:
        seen += (
            f" Hidden: what is rated above age {user.max_age}, and unrated films and shows."
            " TVs ignore this limit."
        )
    return seen


def _role(user: User) -> str:
    return "admin" if user.is_admin else "user"


def _password(from_stdin: bool) -> str | None:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    if not sys.stdin.isatty():
        return None
    password = getpass.getpass("Password: ")
    if password != getpass.getpass("Again: "):
        raise IsterError("The passwords differ. Try again.")
    return password
