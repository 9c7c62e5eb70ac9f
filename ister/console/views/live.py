"""Tells an open page when what it shows may have changed."""

from datetime import timedelta

from django.db.models import Sum
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.utils import timezone
from django.utils.crypto import salted_hmac

from ister.accounts.models import User
from ister.accounts.visibility import visible_libraries
from ister.checks import current_alerts
from ister.console.pages import page
from ister.jobs import todo
from ister.jobs.models import Job

# Work that ended this lately may have ended after the page was made.
LATELY = timedelta(seconds=10)


@page(admin=False)
def pulse(request: HttpRequest, user: User) -> HttpResponse:
    revisions = list(visible_libraries(user).order_by("pk").values_list("pk", "revision"))
    passes = Job.objects.aggregate(Sum("done"), Sum("attempts"))
    state = salted_hmac("ister.console.pulse", ascii((revisions, passes, current_alerts())))
    recent = todo.due_jobs() | Job.objects.filter(finished_at__gt=timezone.now() - LATELY)
    return JsonResponse({"state": state.hexdigest(), "isBusy": recent.exists()})


urlpatterns = [path("pulse", pulse, name="pulse")]
