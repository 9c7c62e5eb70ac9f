"""`ister user`."""

import getpass
import sys
from argparse import ArgumentParser
from typing import Any

from ister.accounts import users
from ister.accounts.app_passwords import create_app_password
from ister.accounts.models import User
from ister.accounts.tokens import create_api_token
from ister.command import IsterCommand
from ister.errors import IsterError


class Command(IsterCommand):
    help = "Adds and lists users, sets passwords and makes API tokens and app passwords."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="add a user")
        add.add_argument("--admin", action="store_true", help="may manage the server")
        password = actions.add_parser("password", help="set a user's password")
        token = actions.add_parser("token", help="print a new bearer token for the API")
        app = actions.add_parser("app-password", help="print a new password for Subsonic and OPDS")
        app.add_argument("--label", default="command line", help="which app it is for")
        actions.add_parser("list", help="list the users")
        for action in (add, password, token, app):
            action.add_argument("name")
        for action in (add, password):
            action.add_argument(
                "--password-stdin", action="store_true", help="read the password from stdin"
            )

    def handle(self, *, action: str, **options: Any) -> None:
        if action == "add":
            password = _password(options["password_stdin"])
            user = users.add_user(options["name"], password=password, is_admin=options["admin"])
            self.stdout.write(f"Added the {_role(user)} {user.name}.")
            if password is None:
                self.stdout.write(f"To sign in, set a password: ister user password {user.name}")
        elif action == "password":
            user = users.user_named(options["name"])
            users.set_password(user, _password(options["password_stdin"]) or "")
            self.stdout.write(f"Set the password of {user.name}.")
        elif action == "token":
            self.stdout.write(create_api_token(users.user_named(options["name"]), "command line"))
        elif action == "app-password":
            user = users.user_named(options["name"])
            self.stdout.write(create_app_password(user, options["label"]))
        else:
            for user in User.objects.order_by("folded_name"):
                self.stdout.write(f"{user.name}\t{_role(user)}")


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
