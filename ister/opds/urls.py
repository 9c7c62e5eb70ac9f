"""The routes of OPDS."""

from django.urls import path

from ister.opds import feeds, files

urlpatterns = [
    path("opds", feeds.start),
    path("opds/", feeds.start),
    path("opds/libraries/<library_id>", feeds.library),
    path("opds/continue", feeds.continue_reading),
    path("opds/newest", feeds.newest),
    path("opds/books", feeds.all_books),
    path("opds/series", feeds.all_series),
    path("opds/series/<item_id>", feeds.series),
    path("opds/authors", feeds.all_authors),
    path("opds/authors/<item_id>", feeds.author),
    path("opds/search", feeds.search),
    path("opds/search.xml", feeds.search_description),
    path("opds/files/<file_id>/<name>", files.download),
    path("opds/covers/<image_id>", files.cover, {"bounds": files.COVER}),
    path("opds/covers/<image_id>/thumbnail", files.cover, {"bounds": files.THUMBNAIL}),
    path("opds/pages/<file_id>/<int:index>", files.page),
]
