"""A run's checks as JUnit XML, for a CI system to show."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from more_itertools import map_reduce

from tuva_dq_assets.names import printable
from tuva_dq_assets.results.checks import CheckResult, Kind
from tuva_dq_assets.results.vocabulary import Severity, State, Status
from tuva_dq_assets.results.wording import subject_in_words
from tuva_dq_assets.suite.outcome import Outcome


def junit(outcome: Outcome) -> bytes:
    """A waived failure, or one of severity `info`, is skipped with its reason, as is what was not evaluated."""
    status = Status.PASS if outcome.status.state is State.READY else Status.FAIL
    verdict = CheckResult(Kind.RUN, "ready", None, None, status, Severity.ERROR, outcome.status.message)
    return _document([verdict, *(each for each in outcome.results if not each.is_routine)], "failure")


def junit_of_error(message: str) -> bytes:
    failed = CheckResult(Kind.RUN, "could_evaluate", None, None, Status.FAIL, Severity.ERROR, message)
    return _document([failed], "error")


def _document(checks: Sequence[CheckResult], failed: str) -> bytes:
    root = Element("testsuites", name="tuva-dq")
    for kind, results in map_reduce(checks, lambda each: each.kind).items():
        suite = SubElement(root, "testsuite", name=kind)
        for result in results:
            case = SubElement(suite, "testcase", classname=kind, name=printable(subject_in_words(result)))
            if result.status is not Status.PASS:
                tag = failed if result.status is Status.FAIL and result.severity is not Severity.INFO else "skipped"
                why = SubElement(case, tag, message=printable(result.observed or result.status), type=result.severity)
                why.text = printable("\n".join(filter(None, [result.observed, result.expected, result.runbook])))
    for element in (root, *root):
        for total, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            element.set(total, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True))
