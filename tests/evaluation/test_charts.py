from xml.etree.ElementTree import fromstring

import pytest

from shopplug.evaluation import charts

HOSTILE = '"><script>&'


@pytest.mark.parametrize("values", [[], [0], [0, 0], [0.3, 999, 1000], [1e12, 1]])
def test_a_line_stays_inside_its_chart_and_names_stay_text(values):
    svg = fromstring(charts.lines(HOSTILE, [HOSTILE] * len(values), {HOSTILE: values}))
    points = svg.find(".//polyline").get("points").split()
    assert len(points) == len(values)
    assert all(0 <= float(point.split(",")[1]) <= 1 for point in points)
    assert svg.get("aria-label") == HOSTILE


def test_bars_are_in_proportion_and_read_aloud_with_their_intervals():
    svg = fromstring(
        charts.bars("Hits", [charts.Bar("A", 0.4, 0.3, 0.5), charts.Bar(HOSTILE, 0.2)])
    )
    first, second = (float(bar.get("width")[:-1]) for bar in svg.iter("rect"))
    assert first == 2 * second
    assert "A: 40.0% (30.0% to 50.0%)" in svg.get("aria-label")
