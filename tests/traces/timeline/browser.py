"""This module opens a report in headless Chromium, and runs a script in it."""

import html
import json
import os
import re
import shutil

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
needs_chromium = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --no-proxy-server --window-size=1400,1200""".split()

CATCH_ERRORS = "<script>const errors = []; onerror = (message) => errors.push(message);</script>"
GATHER_FRAMES = """<script>onload = () => document.body.replaceChildren(
  `[${[...document.querySelectorAll("iframe")].map((frame) => frame.contentDocument.body.textContent)}]`);</script>"""
HELPERS = """
const text = (id) => byId(id).textContent;
const rows = (id) => [...byId(id).rows].slice(1).map((row) => [...row.cells].map((cell) => cell.textContent));
const pixels = (id, colour) => {
  const { data } = byId(id).getContext("2d").getImageData(0, 0, byId(id).width, byId(id).height);
  const wanted = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  let count = 0;
  for (let i = 0; i < data.length; i += 4)
    count += data[i + 3] > 200 && wanted.every((value, channel) => Math.abs(data[i + channel] - value) < 4);
  return count;
};
const send = (id, Kind, type, x, y, more = {}) => {
  const box = byId(id).getBoundingClientRect();
  byId(id).dispatchEvent(new Kind(type, { clientX: box.left + x, clientY: box.top + y, ...more }));
};
"""


def chromium(shell, *arguments):
    # Chromium's sandbox refuses to start as root, and the page is our own file.
    flags = [*FLAGS, *["--no-sandbox"] * (os.geteuid() == 0), f"--user-data-dir={shell / 'profile'}"]
    done = shell.start(CHROMIUM, *flags, "--host-resolver-rules=MAP * ~NOTFOUND", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def with_probe(source, script):
    """Returns a page that runs the script, and then shows only its value and all errors, as JSON."""
    probe = f"""<script>{HELPERS}
        let value = null;
        try {{ value = (() => {{ {script} }})(); }} catch (error) {{ errors.push(error.stack); }}
        document.body.replaceChildren(JSON.stringify({{ value, errors }}));</script></body>"""
    return source.replace("<body>", "<body>" + CATCH_ERRORS).replace("</body>", probe)


def shown_json(shell, source):
    dom = chromium(shell, "--dump-dom", (shell / shell.save("probe.html", source)).as_uri())
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))


def value_of(result):
    """Neither the script nor the page may have thrown."""
    assert result["errors"] == []
    return result["value"]


def evaluate(shell, page, script):
    """Returns what the script returns."""
    return value_of(shown_json(shell, with_probe((shell / page).read_text(), script)))


def evaluate_each(shell, pages, script):
    """Opens each page in a frame of one browser, which is slow to start. Returns the results for value_of."""
    sources = (html.escape(with_probe((shell / page).read_text(), script)) for page in pages)
    frames = "".join(f'<iframe width="1400" height="1200" srcdoc="{source}"></iframe>' for source in sources)
    return shown_json(shell, f'<!doctype html><meta charset="utf-8"><body>{frames}{GATHER_FRAMES}</body>')
