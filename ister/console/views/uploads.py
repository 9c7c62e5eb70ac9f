"""The upload page. Its script speaks the upload protocol, as any other client does."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from ister.accounts.addresses import base_url
from ister.accounts.models import User
from ister.catalog.nodes import this_node
from ister.console.pages import page, show
from upload import sessions
from upload.destinations import limits, list_destinations


@page()
def upload(request: HttpRequest, user: User) -> HttpResponse:
    writable = [place for place in list_destinations(base_url(request)) if place.writable]
    return show(
        request,
        "upload",
        is_enabled=limits().upload_enabled,
        unfinished=sessions.summaries(),
        destinations=[place for place in writable if place.node_name == this_node().name],
        elsewhere=[place for place in writable if place.node_name != this_node().name],
    )


@page()
def arrivals(request: HttpRequest, user: User, session_id: str) -> HttpResponse:
    folder = sessions.folder_of_arrivals(session_id)
    return redirect("folder", folder.pk) if folder else redirect("home")


urlpatterns = [
    path("upload", upload, name="upload"),
    path("upload/<session_id>/arrivals", arrivals, name="upload-arrivals"),
]
