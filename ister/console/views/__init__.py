"""One module for each subject. Each lists its routes as `urlpatterns`."""
