"""The upload's routes on the web port."""

from django.urls import path

from upload.openapi import description
from upload.routes import PREFIX, ROUTES

urlpatterns = [
    path(f"{PREFIX}/openapi.json", description),
    *(path(f"{PREFIX}/{route.path}", route.view, name=f"upload-{route.name}") for route in ROUTES),
]
