"""Alerts of runs whose folders do not outlast them, and PagerDuty's incidents."""

import shutil

import pytest
from apprise.plugins import pagerduty

from tuva_dq_assets_tests.support.alerts import told
from tuva_dq_assets_tests.support.claims import CLAIM, ELIGIBILITY, check, configure, create_claims
from tuva_dq_assets_tests.support.listeners import webhook

QUIET = {"logical": {"skip": ["medical_claim__paid_date_null", "pharmacy_claim__paid_date_null"]}}


def repeat_a_member(database, times):
    database.create("eligibility", ELIGIBILITY, [("p1", "a")] * times)


@pytest.mark.parametrize("engine", ["duck", "postgres"])
def test_an_undelivered_alert_outlasts_its_folder_and_is_told_once(engine, request):
    def check_in_a_fresh_folder():
        check(database)
        shutil.rmtree(".tuva_dq")

    create_claims(database := request.getfixturevalue(engine))
    with webhook() as down, webhook() as up:
        configure(alerts=[down.url, up.url], **QUIET)
        down.status = 503
        for times in (2, 1):
            repeat_a_member(database, times)
            check_in_a_fresh_folder()
        assert (told(down), told(up)) == ([], ["1 new", "1 recovered"])
        down.status = 200
        check_in_a_fresh_folder()
        check_in_a_fresh_folder()
        assert (told(down), told(up)) == (["1 new", "1 recovered"], [])
    assert database.read("undelivered_alerts", "place") == []


@pytest.mark.slow
def test_pagerdutys_incident_is_resolved_when_all_that_it_told_of_has_recovered(duck, monkeypatch):
    def events():
        check(duck)
        received, hook.received = hook.received, []
        return [(each["event_action"], keys.setdefault(each["dedup_key"], len(keys))) for each in received]

    create_claims(duck)
    keys = {}
    with webhook() as hook:
        monkeypatch.setitem(pagerduty.PAGERDUTY_API_LOOKUP, "us", f"http://127.0.0.1:{hook.port}/")
        configure(alerts=[{"url": "pagerduty://routing@key", "min_severity": "error"}], **QUIET)
        repeat_a_member(duck, 2)
        duck.create("medical_claim", CLAIM, [("c1", 1, None, "a")] * 2)
        assert events() == [("trigger", 0)]
        repeat_a_member(duck, 1)
        assert events() == []
        create_claims(duck)
        duck.create("pharmacy_claim", CLAIM, [("c1", 1, None, "a")] * 2)
        assert events() == [("resolve", 0), ("trigger", 1)]
        duck.sql(f"DROP TABLE {duck.wrapper('eligibility')}")
        assert [events(), events()] == [[("trigger", 2)], [("trigger", 2)]]
        create_claims(duck)
        assert events() == [("resolve", 2), ("resolve", 1)]
