"""A run's checks as JUnit XML, for a CI system to show."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from more_itertools import map_reduce

from tuva_dq_assets.names import printable
from tuva_dq_assets.report.text import subject_in_words
from tuva_dq_assets.results import CheckResult, Kind, Outcome, Severity, State, Status


def junit(outcome: Outcome) -> bytes:
    """A waived failure, or one of severity `info`, is skipped with its reason, as is what was not evaluated."""
    is_ready = outcome.status.state is State.READY
    verdict = CheckResult(
        Kind.RUN, "ready", None, None, Status.PASS if is_ready else Status.FAIL, Severity.ERROR, outcome.status.message
    )
    return _document([verdict, *outcome.notable_checks], "failure")


def junit_of_error(message: str) -> bytes:
    return _document(
        [CheckResult(Kind.RUN, "could_evaluate", None, None, Status.FAIL, Severity.ERROR, message)], "error"
    )


def _document(checks: Sequence[CheckResult], failed: str) -> bytes:
    root = Element("testsuites", name="tuva-dq")
    for kind, results in map_reduce(checks, lambda each: each.kind).items():
        suite = SubElement(root, "testsuite", name=kind)
        for result in results:
            case = SubElement(suite, "testcase", classname=kind, name=printable(subject_in_words(result)))
            if result.status is not Status.PASS:
                tag = failed if result.status is Status.FAIL and result.severity is not Severity.INFO else "skipped"
                told = SubElement(case, tag, message=printable(result.observed or result.status), type=result.severity)
                told.text = printable("\n".join(filter(None, [result.observed, result.expected, result.runbook])))
    for element in (root, *root):
        for total, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            element.set(total, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True))
