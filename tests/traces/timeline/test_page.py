"""These tests open the HTML report in a browser, and check what it draws and how it responds."""

import re
import shlex

import pytest

from browser import evaluate, evaluate_each, needs_chromium, value_of
from support.edits import edited, lengthened, line_of
from support.shell import EXAMPLES

pytestmark = [needs_chromium, pytest.mark.usefixtures("examples")]


def test_the_page_stands_alone_and_shows_the_verdict(shell):
    report = shell.ptosim("run matmul.pto --report k.html")
    assert not re.search(r"\b(src|href)=|url\(|@import|https?:", (shell / "k.html").read_text())
    page = evaluate(
        shell,
        "k.html",
        """return { facts: text("facts"), verdict: text("verdict"), lines: rows("lines"), stalls: rows("stalls"),
          utilisation: rows("utilisation"), points: byId("roofline").querySelectorAll("circle").length,
          shapes: byId("roofline").innerHTML, memories: [...byId("memory").options].map((option) => option.text),
          painted: ["MTE2", "MTE1", "M", "FIX"].map((pipe) => pixels("timeline", COLOURS[pipe])),
          mapped: pixels("memory-map", COLOURS.MTE1), legs: [...legs.between(0, Infinity)] };""",
    )
    assert f"{report['cycles']:,} cycles" in page["facts"]
    assert page["verdict"].lower() == report["bound"]["message"].lower()
    assert page["lines"][0][0] == f"matmul.pto:{report['critical_path']['lines'][0]['location']['line']}"
    assert page["stalls"]
    busy = next(pipe["busy"] for pipe in report["pipes"] if pipe["pipe"] == "M")
    assert ["cube M", f"{100 * busy / report['cycles']:.1f}%"] in [row[:2] for row in page["utilisation"]]
    assert page["points"] == 2 and "NaN" not in page["shapes"]
    assert page["memories"] == [f"{memory} of aic0" for memory in ("L0A", "L0B", "L0C", "L1")]
    assert min(page["painted"]) > 500 and page["mapped"] > 100
    times = [0, *(time for leg in page["legs"] for time in (leg["begin"], leg["end"])), report["cycles"]]
    assert times[0::2] == times[1::2]


def test_the_timeline_zooms_and_pans(shell):
    shell.ptosim("run double_buffer.pto --report k.html")
    whole, zoomed, dragged, halved, again = evaluate(
        shell,
        "k.html",
        """return [() => {}, () => send("timeline", WheelEvent, "wheel", 700, 50, { deltaY: -100 }), () => {
            send("timeline", PointerEvent, "pointerdown", 700, 50);
            send("timeline", PointerEvent, "pointermove", 650, 50, { buttons: 1 });
          }, () => byId("zoom-in").click(), () => byId("zoom-all").click()].map((act) => {
            act();
            return { begin: view.begin, length: view.end - view.begin, image: byId("timeline").toDataURL() };
          });""",
    )
    assert zoomed["length"] == pytest.approx(0.8 * whole["length"]) and zoomed["image"] != whole["image"]
    assert dragged["begin"] > zoomed["begin"] and dragged["length"] == pytest.approx(zoomed["length"])
    assert halved["length"] == pytest.approx(0.5 * zoomed["length"])
    assert (again["begin"], again["length"]) == (0, whole["length"])


def test_a_slice_leads_to_its_line_and_a_line_to_its_slices(shell):
    shell.ptosim("run double_buffer.pto --report k.html")
    page = evaluate(
        shell,
        "k.html",
        """const track = data.cores[0].tracks.find((each) => each.name === "MTE2");
        const slice = [...track.slices.between(0, Infinity)].find((each) => each.action.is_op);
        send("timeline", MouseEvent, "click", timeline.canvas.x((slice.begin + slice.end) / 2),
          timeline.topOf(0, track.pipe) + 8);
        const clicked = { detail: text("detail"), line: document.querySelector(".chosen").textContent,
          stores: pixels("timeline", COLOURS.MTE3) };
        [...document.querySelectorAll(".code")].find((row) => row.textContent.includes("pto.tneg")).click();
        return { ...clicked, loads: pixels("timeline", COLOURS.MTE2), chosen: view.line.line };""",
    )
    assert "tload on MTE2" in page["detail"] and "32x256 f32" in page["detail"]
    assert "pto.tload" in page["line"]
    assert page["chosen"] == line_of((shell / "double_buffer.pto").read_text(), "pto.tneg")
    assert page["loads"] < 1500 and page["stores"] < 1500  # Only their stretches of the critical path stay bright.


def test_a_race_is_drawn_on_its_two_ops(shell):
    (finding,) = shell.ptosim("run double_buffer_broken.pto --report k.html", status=1)["findings"]
    page = evaluate(
        shell,
        "k.html",
        """const red = pixels("timeline", BAD);
        byId("findings").firstChild.click();
        return { red, listed: text("findings"), share: (view.end - view.begin) / cycles,
          lines: data.marks[0].map((mark) => data.actions[mark.action].location.line) };""",
    )
    assert page["red"] > 200 and page["share"] < 0.5
    assert finding["message"] in page["listed"]
    assert page["lines"] == [location["line"] for location in finding["locations"]]


def test_a_deadlock_has_its_timeline_up_to_the_hang(shell):
    edited(shell, "k.pto", ("      pto.set_flag_dyn[<PIPE_MTE3>, <PIPE_V>, %side]", ""))
    shell.ptosim("run k.pto --report k.html", status=1)
    page = evaluate(
        shell,
        "k.html",
        """const slices = data.cores[0].tracks.flatMap((track) => [...track.slices.between(0, Infinity)]);
        return { verdict: text("verdict"), red: pixels("timeline", BAD), hangs: data.hangs.length,
          stores: slices.filter((slice) => slice.action.name === "tstore").length };""",
    )
    assert "does not reach its end" in page["verdict"]
    assert page["stores"] == 2 and page["hangs"] > 0 and page["red"] > 100


FINDINGS = ["deadlock", "flag_leak", "out_of_bounds", "stale_cache", "trap", "unwritten_tile"]


@pytest.fixture(scope="module")
def marked_pixels(module_shell):
    """Counts, for the example of each finding, the pixels that the timeline has in an error's or a warning's colour."""
    for name in FINDINGS:
        done = module_shell.run(f"run --report {name}.html", EXAMPLES / f"findings/{name}.pto")
        assert done.returncode in (0, 1), done.stderr
    drawn = 'byId("findings").firstChild.click(); return pixels("timeline", BAD) + pixels("timeline", "#b45309");'
    return dict(zip(FINDINGS, evaluate_each(module_shell, [f"{name}.html" for name in FINDINGS], drawn), strict=True))


@pytest.mark.parametrize("name", FINDINGS)
def test_each_kind_of_finding_is_drawn(marked_pixels, name):
    assert value_of(marked_pixels[name]) > 80


def test_the_kernels_text_stays_text(shell):
    name = "<img src=x onerror=alert(1)>.pto"
    comment = "// </script><script>errors.push('ran')</script><!-- <b>é</b> &amp;"
    edited(shell, name, ("pto.tdiv ins", f"{comment}\npto.tdiv ins"))
    shell.ptosim(f"run {shlex.quote(name)} --report k.html")
    page = evaluate(
        shell,
        "k.html",
        'return { title: text("title"), source: text("source"), marked: document.querySelectorAll("img, b").length };',
    )
    assert name in page["title"] and comment in page["source"] and page["marked"] == 0


def test_a_long_run_is_thinned_to_a_page_that_opens(shell):
    lengthened(shell, "long.pto", 20_000)
    shell.ptosim("run long.pto --no-data --report k.html")
    assert (shell / "k.html").stat().st_size < 10 << 20
    facts, painted = evaluate(shell, "k.html", 'return [text("facts"), pixels("timeline", COLOURS.V)];')
    assert "drawn together" in facts and painted > 10_000


def test_a_kernel_without_ops_has_a_page(shell):
    (shell / "k.pto").write_text("func.func @k() {\n  return\n}\n")
    shell.ptosim("run k.pto --report k.html")
    assert evaluate(shell, "k.html", 'return text("facts");').startswith("0 cycles")
