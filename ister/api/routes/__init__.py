"""The REST routes. Each module here has its own `urlpatterns`."""
