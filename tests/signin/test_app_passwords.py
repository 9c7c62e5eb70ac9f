"""App passwords: what they open, how they are kept, and how wrong ones are counted."""

from hashlib import md5

import pytest
from django.test import RequestFactory

from ister.accounts import app_passwords, users
from ister.accounts.app_passwords import user_of_api_key, user_of_password, user_of_salted_token
from ister.accounts.authentication import user_of_authorization
from ister.accounts.models import AppPassword
from ister.accounts.throttle import ThrottledError, failed_app_logins, failed_logins
from ister.logs import without_secrets

pytestmark = pytest.mark.django_db
PHONE = RequestFactory().get("/")


@pytest.fixture
def zoe():
    yield users.add_user("Zoë", password="her own password")
    failed_app_logins.reset()


def three_ways(name, password, salt="sälz"):
    token = md5((password + salt).encode()).hexdigest().upper()
    return [
        user_of_password(PHONE, name, password),
        user_of_salted_token(PHONE, name, token, salt),
        user_of_api_key(PHONE, password),
    ]


def test_it_signs_in_three_ways_and_opens_nothing_else(zoe):
    app_passwords.create_app_password(zoe, "Reader")
    password = app_passwords.create_app_password(zoe, "Phone")
    assert three_ways("ZOË", password) == [zoe] * 3
    assert three_ways(users.add_user("Bob").name, password) == [None, None, zoe]
    assert three_ways("Zoë", "her own password") == three_ways("\0", "") == [None] * 3
    assert not zoe.check_password(password)
    assert user_of_authorization(f"Bearer {password}") is None
    stored = str(list(AppPassword.objects.values()))
    assert password not in stored
    assert password.encode().hex() not in stored


def test_the_database_alone_does_not_hold_it(zoe, settings):
    password = app_passwords.create_app_password(zoe)
    settings.SECRET_KEY = "another"
    assert three_ways("Zoë", password) == [None] * 3


def test_a_phone_that_retries_an_old_one_locks_nobody_out(zoe):
    old = app_passwords.create_app_password(zoe)
    app_passwords.revoke(zoe.app_passwords.all())
    for salt in range(20):
        assert three_ways("Zoë", old, str(salt)) == three_ways("Zoë", "mistyped") == [None] * 3
    assert three_ways("Zoë", app_passwords.create_app_password(zoe)) == [zoe] * 3


def test_guesses_are_throttled_apart_from_logins_and_apps_in_use(zoe):
    used, unused = (app_passwords.create_app_password(zoe) for _ in range(2))
    assert user_of_api_key(PHONE, used) == zoe
    for guess in range(10):
        assert user_of_api_key(PHONE, str(guess)) is None
    for guess in ("one more", unused):
        with pytest.raises(ThrottledError, match="wrong app passwords"):
            user_of_api_key(PHONE, guess)
    assert user_of_api_key(PHONE, used) == zoe
    failed_logins.count(PHONE)
    failed_logins.forgive(PHONE)


@pytest.mark.parametrize(
    "line",
    [
        "/rest/ping?u=a&p=enc:SECRET",
        "?t=SECRET&s=1",
        "apiKey=SECRET",
        "'Authorization': 'Basic SECRET'",
    ],
)
def test_it_stays_out_of_the_log(line):
    assert "SECRET" not in without_secrets(line)
