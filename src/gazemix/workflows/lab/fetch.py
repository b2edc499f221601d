"""Fetch the recordings that are still only on the tracker."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache

from gazemix.experiments.devices.adapters import connect, find_adapter
from gazemix.experiments.devices.tracking import HostedTracker
from gazemix.experiments.tasks.session import SessionState
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.locks import locked
from gazemix.protocols.log import continued, read_session
from gazemix.protocols.records import Resumed, Transfer, timestamp
from gazemix.protocols.register import Entry, list_sessions, pool_folder
from gazemix.protocols.study.model import Study
from gazemix.protocols.summary import summarise, unfetched
from gazemix.workflows.lab.status import summary_of


def fetch_study(study: Study) -> Iterator[tuple[str, Transfer]]:
    """Retry every open transfer, and yield each with its participant. The tracker is called only at need."""
    with ExitStack() as stack:

        @cache
        def tracker() -> HostedTracker:
            stack.enter_context(locked(study.data, "eye", "tracker"))
            connected = stack.enter_context(connect(study.settings))
            assert isinstance(connected, HostedTracker)
            return connected

        for pool in ("participants", "pilot"):
            for entry in filter(_waiting, list_sessions(study, pool)):
                with locked(pool_folder(study, pool), "participant", entry.participant):
                    transfers = _retry(study, entry, tracker)
                yield from ((entry.participant, transfer) for transfer in transfers)


def _waiting(entry: Entry) -> bool:
    summary = summary_of(entry)
    return not isinstance(summary, str) and bool(summary.unfetched)


def _retry(study: Study, entry: Entry, tracker: Callable[[], HostedTracker]) -> list[Transfer]:
    adapter = find_adapter(study.settings.tracker.kind)
    if not issubclass(adapter, HostedTracker):
        raise GazemixError(
            f"{entry.participant} was recorded with another kind of tracker. Put [tracker] back as it was then."
        )
    session = read_session(entry.path)
    header, records = session.header, list(session.records)
    with continued(entry.path, entry.task) as write:
        state = SessionState(study.settings, {}, header.seed, header.group, records=records, sink=write)
        state.write(Resumed(time=timestamp()))
        try:
            adapter.adopt_copies(state, entry.path.parent)
            if unfetched(records):
                tracker().fetch(state, entry.path.parent)
        finally:
            done = header.is_complete(summarise(records))
            state.end("completed" if done else "stopped", "fetch")
    return state.select(Transfer)[len(session.select(Transfer)) :]
