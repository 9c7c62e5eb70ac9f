"""Users and their tokens."""

from typing import ClassVar, Literal

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac

MAX_NAME_LENGTH = 150
Credential = tuple[Literal["token", "player", "browser"], str]  # Its kind, and its id.


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(folded_name=self.model.fold(username or ""))


class User(AbstractBaseUser):
    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)
    folded_name = models.TextField(unique=True)  # "Ann" and "ann" are one account.
    email = models.TextField(null=True)
    is_admin = models.BooleanField(default=False)
    is_active = models.BooleanField(default=True)
    # Issuer and subject, for someone who signs in at an outside provider.
    outside_identity = models.TextField(null=True, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    only_granted = models.BooleanField(default=False)  # Otherwise also every open library.
    max_age = models.PositiveSmallIntegerField(null=True)
    times_shut_out = models.PositiveIntegerField(default=0)

    objects: ClassVar[UserManager] = UserManager()
    USERNAME_FIELD = "name"

    # What this request signed in with. A stream token that it makes ends when that does.
    credential: Credential | None = None

    @property
    def is_limited(self) -> bool:
        return not self.is_admin and (self.only_granted or self.max_age is not None)

    @classmethod
    def fold(cls, name: str) -> str:
        return cls.normalize_username(name).strip().casefold()

    def get_session_auth_hash(self) -> str:
        """Return what a session is checked against. A new password or a shut-out changes it."""
        of_password = super().get_session_auth_hash()
        if not self.times_shut_out:
            return of_password
        return salted_hmac(of_password, str(self.times_shut_out), algorithm="sha256").hexdigest()


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    digest = models.TextField(unique=True)  # The token itself is shown once and never stored.
    label = models.TextField(default="")
    created_at = models.DateTimeField(default=timezone.now)


class AppPassword(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="app_passwords")
    encrypted = models.TextField(unique=True)
    label = models.TextField(default="")
    created_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True)
