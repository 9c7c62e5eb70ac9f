"""The settings of podcasts."""

from ister.config import Config


class PodcastConfig(Config, frozen=True):
    podcast_directory_url: str = "https://itunes.apple.com"
