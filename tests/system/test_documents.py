"""-format xml and -format html, read by Python's parsers and compared with the same report as JSON."""
import html.parser
import json
import shlex
import shutil
from xml.etree import ElementTree

import pytest

from harness import build

# A file's name becomes that of a module and a process, and a part of the command line.
ODD_NAME = "<b>&\"a']]>\x01\udcff"
ODD_NAME_AS_SHOWN = "<b>&\"a']]>\\x01\\xff"

TABLE_REPORTS = ["hotspots", "hw-events", "top-down", "callstacks", "gprof-cc", "imbalance", "folded",
                 "hotspots -group-by process,thread", "hotspots -source-object function=shared_leaf",
                 "hotspots -r odd", "top-down -r odd", "folded -r odd"]


class Page(html.parser.HTMLParser):
    """The headings and paragraphs of a page, and its tables as lists of rows. Every element must be closed in order."""

    def __init__(self, text):
        super().__init__()
        self.lines, self.tables, self.open_tags, self.text = [], [], [], ""
        self.feed(text)
        self.close()
        assert self.open_tags == []

    def handle_starttag(self, tag, attributes):
        assert tag in "html head meta title style body h2 p table thead tbody tr th td".split()
        self.open_tags.append(tag)
        self.text = ""
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])

    def handle_data(self, data):
        self.text += data

    def handle_endtag(self, tag):
        assert self.open_tags.pop() == tag
        if tag in ("th", "td"):
            self.tables[-1][-1].append(self.text)
        elif tag in ("h2", "p"):
            self.lines.append(self.text)


@pytest.fixture(scope="module")
def profiled(module_xprof):
    shutil.copy(build("shares.c"), module_xprof.dir / ODD_NAME)
    module_xprof("-r", "odd", f"./{ODD_NAME}", "0.2")
    return module_xprof


def in_each_format(xprof, line):
    """The command's output as parsed JSON, XML and HTML."""
    as_json, as_xml, as_html = (xprof("-format", name, *shlex.split(line)).raw for name in ("json", "xml", "html"))
    return json.loads(as_json), ElementTree.fromstring(as_xml), Page(as_html.decode())


def as_shown(text):
    """JSON can hold a control character, and XML cannot."""
    return text.replace("\x01", "\\x01").replace("\t", "\\x09")


def assert_same_value(xml_text, json_value):
    if isinstance(json_value, (int, float)):
        assert float(xml_text) == pytest.approx(json_value, abs=1e-6)
    else:
        assert (xml_text or "") == as_shown(json_value or "")


def assert_same_table(json_table, xml_table, html_rows):
    titles = [column.text for column in xml_table.find("columns")]
    json_titles = [title for title in json_table["columns"] if title != "Depth"]
    assert titles == html_rows[0] == [title.replace("Name Index", "Index") for title in json_titles]
    assert json_table["rows"]

    for json_row, xml_row, html_row in zip(json_table["rows"], xml_table.findall("row"), html_rows[1:], strict=True):
        assert xml_row.get("depth") == (str(json_row["Depth"]) if "Depth" in json_row else None)
        assert [cell.get("column") for cell in xml_row] == titles
        for title, xml_cell, html_cell in zip(json_titles, xml_row, html_row, strict=True):
            assert_same_value(xml_cell.text, json_row[title])
            if isinstance(json_row[title], str):
                assert html_cell == as_shown(json_row[title])


@pytest.mark.parametrize("report", TABLE_REPORTS)
def test_a_table_has_the_same_cells_in_every_format(profiled, report):
    as_json, as_xml, page = in_each_format(profiled, f"-report {report} -r odd")
    [xml_table], [html_rows] = as_xml, page.tables
    assert_same_table(as_json, xml_table, html_rows)


@pytest.mark.parametrize("line", ["-report summary -r odd", "-report summary -r odd -r odd", "-target-info"])
def test_an_outline_has_the_same_entries_in_every_format(profiled, line):
    as_json, as_xml, page = in_each_format(profiled, line)
    for row, metric in zip(as_json["rows"], as_xml.findall("metric"), strict=True):
        assert (int(metric.get("level")), metric.get("name")) == (row["Hierarchy Level"], row["Metric Name"])
        assert_same_value(metric.text, row["Metric Value"])
        assert any(text.startswith(row["Metric Name"]) for text in page.lines)

    for name, xml_table, html_rows in zip(as_json["tables"], as_xml.findall("table"), page.tables, strict=True):
        assert xml_table.get("name") == name and name in page.lines
        assert_same_table(as_json["tables"][name], xml_table, html_rows)


def test_markup_in_a_name_stays_text(profiled):
    _, as_xml, page = in_each_format(profiled, "-report summary -r odd")
    assert as_xml.findtext("table[@name='Top Hotspots']/row/cell[@column='Module']") == ODD_NAME_AS_SHOWN
    assert ODD_NAME_AS_SHOWN in page.tables[0][1]


def test_the_list_of_events_and_the_summary_of_a_run_are_documents_too(xprof):
    as_json, as_xml, page = in_each_format(xprof, "-list-events")
    assert_same_table(as_json, as_xml.find("table"), page.tables[0])

    _, as_xml, page = in_each_format(xprof, f"-collect hotspots sh -c '{build('budget.c')} 0.05 0 >/dev/null'")
    assert as_xml.findtext("metric[@name='Result State']") == "complete" and "Result State: complete" in page.lines
