import subprocess
import sys

import pytest

from memorix.api import MemorixError
from memorix.knowledge.workspace.workflows.junit import JUnitReport
from memorix.knowledge.workspace.workflows.reporting import workflow_run

MAVEN = """<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" name="CartTest" tests="4" errors="1">
  <properties><property name="java.version" value="17"/></properties>
  <testcase name="adds" classname="CartTest"><system-out><![CDATA[<failure/>]]></system-out></testcase>
  <testcase name="flaky" classname="CartTest"><flakyFailure message="once"/></testcase>
  <testcase name="totals" classname="CartTest"><error message="no price"/><rerunError/></testcase>
  <testcase name="later" classname="CartTest"><skipped/></testcase>
</testsuite>"""
VITEST = """<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="3" failures="1" errors="0">
  <testsuite name="cart.test.js" tests="3" failures="1" errors="0" skipped="1">
    <testcase classname="cart.test.js" name="cart &gt; adds">
    </testcase>
    <testcase classname="cart.test.js" name="cart &gt; totals">
      <failure message="expected \x1b[31m2\x1b[39m to be &#27;[32m3&#x0;" type="AssertionError">…</failure>
    </testcase>
    <testcase classname="cart.test.js" name="cart &gt; later"><skipped/></testcase>
  </testsuite>
</testsuites>"""
GOTESTSUM = """<testsuites tests="2" failures="2" errors="1">
  <testsuite tests="2" failures="1" name="shop/cart">
    <testcase classname="shop/cart" name="TestAdd"></testcase>
    <testcase classname="shop/cart" name="TestTotal">
    <failure message="Failed" type="">=== RUN   TestTotal&#xA;\
    cart_test.go:9: got 2&#xA;--- FAIL: TestTotal (0.00s)&#xA;</failure></testcase>
  </testsuite>
  <testsuite tests="0" failures="0" name="shop/api">
    <testcase classname="" name="TestMain">
    <failure message="Failed">FAIL&#x9;shop/api [build failed]</failure></testcase>
  </testsuite>
</testsuites>"""
COUNTED = '<testsuites name="all" errors="10"><testsuite><testcase name="a"/></testsuite></testsuites>'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("text", "passed", "skipped", "failed"),
    [
        (MAVEN, 2, 1, {"CartTest::totals": "no price"}),
        (VITEST, 1, 1, {"cart.test.js::cart > totals": "expected 2 to be 3"}),
        (
            GOTESTSUM,
            1,
            0,
            {"shop/cart::TestTotal": "cart_test.go:9: got 2", "TestMain": "FAIL shop/api [build failed]"},
        ),
        (COUNTED, 1, 0, {"all": "it counts a failure and names no test"}),
    ],
    ids=["maven", "vitest", "gotestsum", "counted"],
)
def test_each_runners_report_is_read(text, passed, skipped, failed, encoding):
    report = JUnitReport()
    report.add(text.encode(encoding), "r.xml")
    assert (len(report.passed), report.skipped, report.failed) == (passed, skipped, failed)


def test_a_real_pytest_report_fails_the_gate_and_then_passes_it(shop, project):
    def gate():
        command = [sys.executable, "-B", "-m", "pytest", "--junitxml=out.xml", "--disable-plugin-autoload"]
        subprocess.run(command, cwd=shop.root, capture_output=True, check=False)
        found = workflow_run(project, "mend", junit=["out.xml"])["gates"][0]
        return found["state"], found["detail"]

    shop.replace("shop/pool.py", "30", "0")
    assert gate()[1].startswith("1 of 1 tests, first tests.test_pool::test_acquire: assert 0")
    shop.replace("shop/pool.py", "=0", "=30")
    assert gate() == ("passed", "1 test")


def test_a_folder_of_reports_is_one_result(shop, project):
    shop.write({"out/TEST-a.xml": MAVEN, "out/TEST-b.xml": VITEST, "out/summary.xml": "<failsafe-summary/>"})
    assert workflow_run(project, "mend", junit=["out"])["gates"][0]["detail"].startswith("2 of 5 tests")


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (MAVEN[:300], "not whole XML"),
        ("", "not whole XML"),
        ("<coverage/>", "not a JUnit report"),
        (
            '<!DOCTYPE a [<!-- <testsuite --><!ENTITY b "c">]><testsuite>&b;</testsuite>',
            "declares XML entities",
        ),
    ],
)
def test_what_is_no_report_is_refused(text, error):
    with pytest.raises(MemorixError, match=error):
        JUnitReport().add(text.encode(), "r.xml")
