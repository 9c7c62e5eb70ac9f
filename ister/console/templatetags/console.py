"""Tags and filters of the pages."""

from datetime import datetime, timedelta
from typing import Any

from django import template
from django.forms import BoundField
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.timesince import timesince

from ister import config
from ister.accounts.visibility import visible_libraries
from ister.catalog.kinds import LIBRARIES
from ister.console import pages, resending, words
from ister.console.remedies import in_page_words
from ister.errors import IsterError
from ister.logs import without_secrets
from ister.net import urls
from ister.plurals import counted
from ister.storage.names import legible

THEME_COOKIE = "IsterTheme"
THEMES = ("light", "dark")

register = template.Library()
register.filter("counted", counted)
register.filter("clock", words.clock)
register.filter("spoken", words.length)
register.filter("stage", words.stage_label)
register.filter("origin", lambda origin: words.ORIGINS[origin])
register.filter("library_type", lambda kind: LIBRARIES[kind].label)
register.filter("source", words.source_label)
register.filter("legible", legible)
register.filter("remedy", lambda message: legible(in_page_words(message)))
register.filter("without_secrets", without_secrets)


@register.simple_tag(takes_context=True)
def asset(context: template.Context, name: str) -> str:
    # A page has a hundred icons, and `reverse` would be most of their cost.
    known = context.render_context.dicts[0]
    if "assets" not in known:
        known["assets"] = reverse("asset", args=[pages.ASSETS.version, "-"])[:-1]
    return f"{known['assets']}{name}"


@register.simple_tag(takes_context=True)
def icon(context: template.Context, name: str) -> str:
    sprite = asset(context, "vendor/icons.svg")
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name
    )


@register.simple_tag
def api(*parts: object) -> str:
    return pages.address("/".join(map(str, parts)))


@register.simple_tag
def server_name() -> str:
    try:
        return config.read(config.CoreConfig).server_name
    except IsterError:  # The page that reports a broken ister.toml needs a name too.
        return config.CoreConfig().server_name


@register.simple_tag(takes_context=True)
def theme(context: template.Context) -> str:
    chosen = context["request"].COOKIES.get(THEME_COOKIE) if "request" in context else None
    return chosen if chosen in THEMES else "auto"


@register.simple_tag(takes_context=True)
def take_notice(context: template.Context) -> dict[str, str] | None:
    """Return what the last form did, once. A page that refreshes itself would not show it."""
    request = context["request"]
    if "HX-Request" in request.headers:
        return None
    return request.session.pop(resending.NOTICE_KEY, None)


@register.simple_tag(takes_context=True)
def own_libraries(context: template.Context) -> Any:
    return visible_libraries(context["request"].user).order_by("name")


@register.simple_tag(takes_context=True)
def nav_link(context: template.Context, route: str, symbol: str, label: str) -> str:
    href, path = reverse(route), context["request"].path
    current = path == href or path.startswith(f"{href}/")
    link = '<a href="{}" aria-current="{}">{}<span>{}</span></a>'
    return format_html(link, href, "page" if current else "false", icon(context, symbol), label)


@register.inclusion_tag("console/parts/field.html")
def field(bound: BoundField) -> dict[str, Any]:
    return {"field": bound}


@register.filter
def grouped(number: float) -> str:
    return f"{number:,.0f}"


@register.filter
def ago(moment: datetime) -> str:
    if timezone.now() - moment < timedelta(minutes=1):
        return "just now"
    return f"{timesince(moment, depth=1)} ago"


@register.filter
def is_web_address(text: str | None) -> bool:
    return (text or "").startswith(("https://", "http://")) and not urls.holds_account(text or "")
