"""Users and tokens, through their command."""

import io

import pytest
from django.contrib.auth import authenticate

from ister.accounts import tokens
from ister.accounts.authentication import user_of_authorization
from ister.accounts.models import ApiToken, User
from ister.accounts.users import add_user, set_password
from ister.errors import IsterError
from tests.support.catalog import run


def test_a_user_signs_in_whatever_the_case_of_the_name(db, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("pass word\r\n"))
    run("user", "add", "Émile", "--admin", "--password-stdin")
    assert authenticate(username="éMILE", password="pass word").is_admin
    with pytest.raises(IsterError, match="exists already"):
        run("user", "add", "ÉMILE")


def test_a_token_is_printed_alone_and_never_stored(user):
    (token,) = run("user", "token", "user").splitlines()
    assert user_of_authorization(f"bearer {token}") == user
    assert user_of_authorization(f"Bearer {token}x") is None
    assert token not in str(list(ApiToken.objects.values_list()))


def test_a_stream_token_is_no_bearer_token_and_ends_with_its_user(user):
    token, _ = tokens.create_stream_token(user)
    assert (tokens.user_of_stream_token(token), user_of_authorization(f"Bearer {token}")) == (
        user,
        None,
    )
    user.is_active = False
    user.save()
    assert tokens.user_of_stream_token(token) is None


def test_a_stream_token_ends_with_its_password_and_passes_to_no_heir_of_the_id(user):
    token, _ = tokens.create_stream_token(user)
    set_password(user, "another password")
    assert tokens.user_of_stream_token(token) is None
    guest, heir = add_user("guest"), add_user("heir")
    token, _ = tokens.create_stream_token(guest)
    heir_id, guest_id = heir.pk, guest.pk
    guest.delete()
    User.objects.filter(pk=heir_id).update(id=guest_id)  # As after a restore.
    assert tokens.user_of_stream_token(token) is None
