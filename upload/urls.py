"""The upload's routes on the web port."""

from django.urls import path

from upload.api.description import Description
from upload.api.routes import PREFIX, ROUTES

urlpatterns = [
    path(f"{PREFIX}/openapi.json", Description.as_view()),
    *(
        path(f"{PREFIX}/{route.path}", route.view.as_view(), name=f"upload-{route.name}")
        for route in ROUTES
    ),
]
