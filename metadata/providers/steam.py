"""Steam's artwork, which is found by a game's app id alone."""

from ister.catalog.kinds import ImageType, ItemKind, LibraryType
from metadata.findings import Findings, RemotePicture, Subject
from metadata.providers.base import Provider, url_of
from metadata.web import Service

SOURCE = "STEAM"
_FILES = {ImageType.COVER: "library_600x900.jpg", ImageType.BACKGROUND: "library_hero.jpg"}


class Steam(Provider):
    name = "steam"
    service = Service("Steam")
    sources = (SOURCE,)
    schemes = {ItemKind.GAME: "steam"}
    library_types = (LibraryType.GAME,)

    def covers(self, subject: Subject) -> bool:
        return super().covers(subject) and ("steam" in subject.ids or "steam" in subject.picks)

    def fetch(self, subject: Subject, external_id: str) -> Findings:
        folder = url_of(self.settings.steam_url, "steam", "apps", external_id)
        return Findings(
            pictures=[
                RemotePicture(kind, SOURCE, f"{folder}/{name}") for kind, name in _FILES.items()
            ]
        )
