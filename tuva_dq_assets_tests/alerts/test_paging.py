"""PagerDuty's incidents under waivers."""

import pytest

from tuva_dq_assets_tests.alerts.test_containers import QUIET
from tuva_dq_assets_tests.support.alerts import told
from tuva_dq_assets_tests.support.claims import CLAIM, check, configure, create_claims
from tuva_dq_assets_tests.support.listeners import webhook


@pytest.mark.slow
def test_an_incident_is_resolved_when_waivers_cover_all_that_it_told_of_and_is_back_when_one_expires(duck, hook):
    def events(day, **expiries):
        waivers = [
            {"source": "a", "check": "table_populated", "tables": [table], "reason": "r", "owner": "o", "expires": expires}
            for table, expires in expiries.items()
        ]  # fmt: skip
        configure(alerts=["pagerduty://routing@key", chat.url], waivers=waivers, **QUIET)
        assert check(duck, "--as-of", day).status != 2
        received, hook.received = hook.received, []
        return [(each["event_action"], keys.setdefault(each["dedup_key"], len(keys))) for each in received]

    keys, both = {}, {"medical_claim": "2025-01-05", "pharmacy_claim": "2025-12-31"}
    create_claims(duck)
    for table in both:
        duck.create(table, CLAIM)
    with webhook() as chat:
        assert events("2025-01-01") == [("trigger", 0)]
        assert events("2025-01-02", medical_claim="2025-01-05") == []
        assert events("2025-01-03", **both) == [("resolve", 0)]
        assert events("2025-01-04", **both) == []
        assert events("2025-01-06", **both) == [("trigger", 1)]
        assert ("resolve", 1) in events("2025-01-07", **dict.fromkeys(both, "2025-12-31"))
        assert [title.partition(";")[0] for title in told(chat)] == ["2 new", "1 escalated"]
