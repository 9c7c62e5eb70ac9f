"""Users and their tokens."""

from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone

MAX_NAME_LENGTH = 150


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

    objects: ClassVar[UserManager] = UserManager()
    USERNAME_FIELD = "name"

    @classmethod
    def fold(cls, name: str) -> str:
        return cls.normalize_username(name).strip().casefold()


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    digest = models.TextField(unique=True)  # The token itself is shown once and never stored.
    label = models.TextField(default="")
    created_at = models.DateTimeField(default=timezone.now)
