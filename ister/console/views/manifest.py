"""What a phone needs to put the pages on its home screen."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path, reverse

from ister.console.pages import ASSETS, open_page
from ister.console.templatetags.console import server_name


@open_page()
def manifest(request: HttpRequest) -> HttpResponse:
    """Answer without a login, since browsers ask without cookies."""
    icons = [
        {
            "src": reverse("asset", args=[ASSETS.version, f"icon-{size}.png"]),
            "sizes": f"{size}x{size}",
            "type": "image/png",
            "purpose": "any maskable",
        }
        for size in (192, 512)
    ]
    described = {
        "name": server_name(),
        "start_url": reverse("home"),
        "scope": reverse("home"),
        "display": "standalone",
        "theme_color": "#0b7285",
        "background_color": "#0d1317",
        "icons": icons,
    }
    return JsonResponse(described, content_type="application/manifest+json")


urlpatterns = [path("manifest.webmanifest", manifest, name="manifest")]
