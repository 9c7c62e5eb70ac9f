"""Asks one provider about one item, and decides when to ask again."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from hashlib import blake2b

from django.utils import timezone

from metadata.findings import Candidate, Findings, Subject
from metadata.matching import MIN_RENOWN, Verdict, better_reading, without_qualifier
from metadata.models import Match, MatchState
from metadata.providers.base import Provider
from metadata.web import AbsentError, OutageError, ProviderError

FIRST_DELAY = timedelta(days=1)
MAX_DELAY = timedelta(days=64)
# A failure is rarely the item's fault, so its first ones cost it no delay.
FREE_FAILURES = 5


@dataclass(frozen=True, slots=True)
class Answer:
    state: MatchState
    reason: str = ""
    external_id: str | None = None
    findings: Findings | None = None


def question_of(provider: Provider, subject: Subject) -> str:
    """Return a digest of what a match rests on. When it changes, the match is made again."""
    scheme = provider.schemes[subject.kind]
    evidence: object = subject.picks.get(scheme)
    if evidence is None:
        evidence = _known_ids(provider, subject) or (subject.names, subject.year, subject.creator)
    # Before the dot: what the item is. After it: what else is wanted for it.
    wanted = (subject.episodes, subject.author_series, provider.settings.metadata_languages)
    parts = ((evidence, subject.number), wanted)
    return ".".join(blake2b(ascii(part).encode(), digest_size=8).hexdigest() for part in parts)


def is_same_item(match: Match, question: str) -> bool:
    return match.question.partition(".")[0] == question.partition(".")[0]


def is_due(match: Match | None, question: str) -> bool:
    if match is None:
        return True
    if match.state != MatchState.FAILED and (match.forced or match.question != question):
        return True
    return match.due_at is not None and match.due_at <= timezone.now()


def delay_after(attempts: int) -> timedelta:
    return min(FIRST_DELAY * 2 ** min(attempts - 1, 10), MAX_DELAY)


def delay_after_failure(attempts: int) -> timedelta:
    return timedelta() if attempts <= FREE_FAILURES else delay_after(attempts - FREE_FAILURES) / 24


def ask(provider: Provider, subject: Subject, match: Match | None) -> Answer:
    """Return the provider's answer about an item. Raises OutageError if it cannot be asked."""
    is_known = match is not None and is_same_item(match, question_of(provider, subject))
    former_id = match.external_id if match and is_known else None
    try:
        if former_id and match and not match.forced:
            with suppress(AbsentError):
                return _matched(provider, subject, Candidate(former_id, ()))
        answer = _identify(provider, subject)
        if answer.state is MatchState.UNMATCHED and former_id and match and match.forced:
            with suppress(AbsentError):  # A namesake that appeared since casts no doubt.
                return _matched(provider, subject, Candidate(former_id, ()))
        return answer
    except OutageError:
        raise
    except AbsentError as error:
        return Answer(MatchState.UNMATCHED, f"{error}.")
    except ProviderError as error:
        return Answer(MatchState.FAILED, str(error))


def _identify(provider: Provider, subject: Subject) -> Answer:
    own_scheme = provider.schemes[subject.kind]
    if (pick := subject.picks.get(own_scheme)) is not None:
        if not pick:
            return Answer(MatchState.DECLINED)
        return _matched(provider, subject, Candidate(pick, ()))
    known = _known_ids(provider, subject)
    for scheme, value in known:
        with suppress(AbsentError):
            own = Candidate(value, ()) if scheme == own_scheme else None
            if candidate := own or provider.look_up(scheme, value, subject):
                return _matched(provider, subject, candidate)
    if subject.episodes:
        return Answer(MatchState.UNMATCHED, f"The show has no season {subject.number} there.")
    verdict = _search(provider, subject)
    is_sure = verdict.candidate and verdict.candidate.renown >= MIN_RENOWN
    if subject.title_with_year and not is_sure:
        other = replace(subject, names=(subject.title_with_year,), year=None)
        verdict = better_reading(verdict, _search(provider, other))
    if verdict.candidate:
        return _matched(provider, subject, verdict.candidate)
    unknown = "".join(f"The {scheme} id {value} names nothing. " for scheme, value in known)
    return Answer(MatchState.UNMATCHED, unknown + verdict.reason)


def _search(provider: Provider, subject: Subject) -> Verdict:
    candidates: list[Candidate] = []
    for name in dict.fromkeys([*subject.names, *map(without_qualifier, subject.names)]):
        with suppress(AbsentError):
            candidates += provider.search(subject, name)
        verdict = provider.choose(subject, candidates)
        if verdict.candidate:
            break
    return verdict


def _known_ids(provider: Provider, subject: Subject) -> list[tuple[str, str]]:
    """The files' own ids come before those that another match leads to."""
    schemes = (provider.schemes[subject.kind], *provider.other_schemes)
    return [(s, ids[s]) for ids in (subject.ids, subject.leads) for s in schemes if s in ids]


def _matched(provider: Provider, subject: Subject, candidate: Candidate) -> Answer:
    findings = candidate.findings or provider.fetch(subject, candidate.external_id)
    return Answer(MatchState.MATCHED, "", candidate.external_id, findings)
