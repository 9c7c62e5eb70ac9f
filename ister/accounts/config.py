"""Settings for signing in at an outside OpenID provider."""

from typing import Annotated

from msgspec import Meta

from ister.config import Config


class SignInConfig(Config, frozen=True):
    oidc_issuer: Annotated[str, Meta(pattern=r"^https?://\S+$")] | None = None
    oidc_client_id: str = "ister"
    oidc_roles_claim: str = "roles"
