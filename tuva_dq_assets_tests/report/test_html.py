"""The report, in a real browser."""

import os
from pathlib import Path

from tuva_dq_assets_tests.support.claims import CLAIM, check, configure, contract, create_claims
from tuva_dq_assets_tests.support.commands import tuva_dq

HOSTILE = "<img src=x onerror=alert(1)>'\"&"
RULE = {
    "name": "<script>alert(2)</script>",
    "table": "medical_claim",
    "type": "range",
    "column": "claim_line_number",
    "max": 0,
}


def show(page, path):
    problems = []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("dialog", problems.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))
    page.goto(Path(path).resolve().as_uri())
    return problems


def visible(page):
    return page.locator("#failures tbody tr:visible").count()


def test_sections_filters_and_charts(duck, page):
    sources = ["Aetna", HOSTILE]
    create_claims(duck, sources)
    configure(report="out/latest.html", rules=[RULE], monitors={"min_history": 2})
    for day, lines in enumerate([10, 20, 30, 90], start=1):
        duck.create("medical_claim", CLAIM, [(f"c{n}", 1, None, source) for n in range(lines) for source in sources])
        assert check(duck, "--as-of", f"2025-01-0{day}").status == 0

    problems = show(page, "out/latest.html")

    assert page.locator("section").evaluate_all("all => all.map(each => each.id)") == [
        *(
            "verdict",
            "changes",
            "matrix",
            "fixes",
            "findings",
            "unevaluated",
            "freshness",
            "charts",
            "waivers",
            "incidents",
        )
    ]
    assert page.inner_text(".headline") == "✓ Ready"
    assert "medical_claim, Aetna: 30 to 90" in page.inner_text("#changes")
    assert page.locator("figure", has_text="out of bounds").count() == 2
    assert page.locator("img").evaluate_all("all => all.length > 0 && all.every(each => each.naturalWidth > 0)")
    assert visible(page) == 6
    page.get_by_label("Source").select_option(HOSTILE)
    assert visible(page) == 3
    page.get_by_label("Table").select_option("medical_claim")
    assert visible(page) == 2
    page.get_by_label("Text").fill("<SCRIPT>")
    assert (visible(page), page.inner_text("#shown")) == (1, "Showing 1 of 6, the worst first.")
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert problems == []
    page.screenshot(path=Path(os.environ.get("SCREENSHOTS", "."), "report_narrow.png"), full_page=True)


def test_a_failed_attempt_marks_the_results_as_old(duck, page):
    create_claims(duck)
    configure(report="latest.html")
    check(duck)
    duck.sql(f"DROP TABLE {duck.wrapper('eligibility')}")
    for _ in range(2):
        check(duck).refused()
    tuva_dq("report", "-o", "again.html", *duck.options)
    for path in ("latest.html", "again.html"):
        assert show(page, path) == []
        assert "These results are old" in page.get_by_role("alert").inner_text()
        assert "pharmacy_claim" in page.inner_text("#matrix")
    assert "Unknown" in page.inner_text(".headline")


def test_one_sources_report_reveals_nothing_of_another(duck):
    def report(source):
        assert tuva_dq("report", "--source", source, *duck.options).status == 0
        return Path("tuva_dq_report.html").read_text()

    create_claims(duck, ["Aetna", "Rival"])
    duck.create("pharmacy_claim", CLAIM, [("c", 1, None, "Aetna"), *[("c", 1, None, "rival ")] * 4321])
    rule = RULE | {"name": "only_rival", "where": "data_source = 'Rival'"}
    configure(gate="per_source", rules=[rule], sources=[{"name": "Rival Gold"}])
    check(duck)

    text = report("Aetna")
    assert ("rival" in text.lower(), "4,32" in text, "</span> Ready" in text) == (False, False, True)
    text = report("Rival")
    assert ("Aetna" in text, "rival &#39;" in text, "</span> Not ready" in text) == (False, False, True)
    duck.sql(f"UPDATE {duck.result('run_status')} SET state = 'error', message = 'Rival broke it'")
    assert "Rival" not in report("Aetna")
    tuva_dq("report", "--source", "aetna", *duck.options, *contract()).refused("no source 'aetna'")
