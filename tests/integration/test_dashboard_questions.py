"""The dashboard in browsers: the verdict that it shows is on the question that it shows."""

import random
import time
import urllib.parse

import numpy as np
import pytest
from support.binding import needs_plain_build
from support.dashboard import Dashboard
from support.page import BACKSPACE, BADGE, ENTER, page_fixture  # noqa: F401
from support.pictures import noisy_frames
from support.product import wait_until

pytestmark = [pytest.mark.slow, needs_plain_build]


def test_a_typed_value_is_the_one_that_is_judged(page):
    page.render("oven", 1, shape=(120, 160, 3))
    page.open("&job=oven")
    page.pointer(page.find("#judge")).double_click().perform()
    page.wait_for(BADGE, "PASS")
    assert page.place() == {"test": "oven"}
    scales = page.text(".findings")
    assert "the whole picture" in scales and "128 × 120" in scales and "256" not in scales

    page.type("[name=expected]", "0.5")
    page.type("[name=tolerance]", "2%")
    page.pointer(page.find("#judge")).double_click().perform()
    page.wait_for(".summary", r"\+100%")
    assert page.text(BADGE) == "FAIL" and "50%" not in page.text("main")
    page.screenshot("furnace")
    page.render("other", 2, shape=(120, 160, 3))
    page.click("#home")
    page.wait_for(".jobs", "other")
    page.click("#judge")
    page.wait_for(".summary", r"\+100%")

    page.choose("[name=method]", "block")
    page.wait_for(".summary", "blocks")
    assert page.text(".unused").strip() == "Tolerance" and "tolerance" not in page.text(".warnings")
    page.choose("[name=method]", "sequential")
    page.type("[name=expected]", "1" + ENTER)
    page.wait_for(".lines", r"tolerance: 2\.00% overall")
    assert page.place() == {"test": "oven", "expected": "1", "tolerance": "2%", "method": "sequential"}

    page.type("[name=tolerance]", "much")
    page.wait_for("#verdict", "(?s)NO VERDICT.*tolerance: .*'much'")
    page.click("#reset")
    page.wait_for(BADGE, "PASS")


def test_back_returns_to_each_value_that_was_entered(page):
    page.render("oven", 1, 1.1)
    page.open("&test=oven")
    page.wait_for(BADGE, "FAIL")
    assert "only limits a pass" not in page.text(".lines")
    field = page.find("[name=tolerance]")
    field.send_keys("20%" + ENTER)
    page.wait_for(".lines", "only limits a pass")
    field.send_keys(BACKSPACE * 3 + "30%" + ENTER)
    assert page.place()["tolerance"] == "30%"
    page.browser.back()
    wait_until(lambda: page.value("[name=tolerance]") == "20%")


def test_the_pair_that_is_chosen_is_the_one_that_is_judged(page):
    for job, truth in {"after": 1.1, "before": 1, "other": 1, "zebra": 1.2}.items():
        page.render(job, len(job), truth)
    page.open()
    page.wait_for("tbody", "zebra")
    assert (page.value("#ref"), page.value("#test")) == ("before", "zebra")
    for number in range(250):
        page.push(f"job{number}", noisy_frames(1, 1, shape=(1, 1, 3)))
    page.wait_for(".note", "Showing 200 of 254")

    page.choose("#ref", "other")
    page.type("#filter", "aft")
    page.click("#judge")
    page.wait_for(".summary", r"\+10\.0%")
    assert page.text("#place") == "other vs after"

    page.choose("#test", "zebra")
    page.wait_for(".summary", r"\+20\.0%")
    page.daemon.ctl("drop", "other")
    page.wait_for("#verdict", "(?s)NO VERDICT.*unknown job 'other'")
    wait_until(lambda: "other (no such job)" in page.labels("#ref"))
    assert (page.value("#ref"), page.value("#test")) == ("other", "zebra") and not page.find_all("#z")

    page.click("#home")
    page.type("#filter", "before")
    page.wait_for("tbody", "^before")
    page.click("tbody [name=ref]")
    page.click("#swap")
    page.click("#judge")
    page.wait_for(".summary", r"-16\.7%")


def test_long_names_that_differ_anywhere_look_different(page):
    names = [f"{'a' * 40}{middle}{'b' * 40}{end}" for middle, end in ("x1", "x2", "y3", "z3")]
    for name in names:
        page.push(name, noisy_frames(1, 1))
    page.open(f"&ref={names[0]}&test={names[1]}")
    wait_until(lambda: len(page.labels("#test")) == 4)
    labels = page.labels("#test")
    assert len(set(labels)) == 4 and [label[-1] for label in labels] == list("1233")
    assert len(labels[0]) < 40 and labels[2:] == names[2:]
    assert page.text(".names").split() == names[:2]


def test_a_url_shows_every_option_that_it_sets(page):
    for seed, job in enumerate(("ref", "test")):
        page.render(job, seed)
    page.open("&ref=ref&test=test&paired=true&alpha=0.1%25")
    page.wait_for("#verdict", "push it with --paired")
    assert page.find("[name=paired]").is_selected() and page.value("[name=alpha]") == "0.1%"
    page.click("[name=paired]")
    page.wait_for(BADGE, "PASS")
    page.open("&ref=ref&test=test&tolernace=1%25")
    page.wait_for("#verdict", "(?s)NO VERDICT.*'tolernace'")


def test_what_blocks_a_pass_is_shown_and_the_advice_can_be_taken(page):
    for seed, job in enumerate(("ref", "test")):
        page.push(job, noisy_frames(seed, 8, spp=4), spp=4, seconds=1 + seed)
    page.open("&ref=ref&test=test")
    page.wait_for(BADGE, "UNDECIDED")
    result = page.daemon.json("compare", "ref", "test", "--method", "sequential", expect=3)
    assert "({x}, {y})\t{width} × {height}".format(**result["blocker"]) in page.text(".findings")
    assert len(page.find_all(".blocker")) == 3 and "--" not in page.text("#verdict")
    assert f"efficiency\n{result['efficiency_summary']}" in page.text(".lines")
    page.screenshot("undecided")
    page.click(".advice")
    page.wait_for(BADGE, "PASS")
    assert float(page.value("[name=tolerance]")[:-1]) == pytest.approx(100 * result["passing_tolerance"])
    assert not page.find_all(".blocker")


def test_the_regression_method_tells_noise_from_brightness(page):
    page.push("before", noisy_frames(1, 32, spp=16))
    page.push("after", noisy_frames(2, 32, spp=2))
    page.open("&ref=before&test=after")
    page.choose("[name=method]", "regression")
    page.wait_for("#verdict", r"(?s)FAIL.*pixels vary more.*noise 2\.\d+ times the reference's")
    page.screenshot("regression")
    page.click(".advice", "Method sequential")
    page.wait_for(BADGE, "PASS|UNDECIDED")


def test_a_restarted_daemon_leads_back_to_the_question(page):
    def restart():
        page.daemon.stop()
        page.wait_for("#problem", "does not answer")
        page.dashboard = Dashboard(page.daemon.start())
        page.render("oven", 1)

    question = {"test": "oven", "expected": "0.5"}
    page.render("oven", 1)
    page.open("&test=oven&expected=0.5")
    page.wait_for(BADGE, "FAIL")
    restart()
    page.tunnel.target = page.dashboard.address
    page.wait_for("#problem", "needs the daemon's token")
    page.open()
    page.wait_for(BADGE, "FAIL")
    page.browser.back()
    page.wait_for(BADGE, "FAIL")

    page.browser.get("about:blank")
    page.open()
    page.click(".recent a", "oven as a furnace, expected 0.5")
    page.wait_for(BADGE, "FAIL")
    assert page.place() == question

    restart()  # on another port
    page.type("#new-url", page.dashboard.url + ENTER)
    wait_until(lambda: page.browser.current_url.startswith(page.dashboard.url))
    page.wait_for("#connection", "live")
    assert page.place() == question


def test_names_stay_text_and_nothing_shows_without_the_token(page):
    page.push("secret", [np.ones((8, 8, 3))])
    page.browser.get(page.tunnel.origin)
    page.wait_for("#problem", "parityctl dashboard")
    assert "secret" not in page.browser.page_source
    page.open("&ref=secret&test=<img src=x id=planted>")
    page.wait_for("#verdict", "<img src=x id=planted>")
    assert page.text("#place") == "secret vs <img src=x id=planted>"
    assert page.browser.find_elements("css selector", "#planted") == []


# Notes each verdict that is in sight, with what the controls then say.
WITNESS = """
window.sightings = new Set();
const find = (selector) => document.querySelector(selector);
function look() {
  const summary = find("#verdict .summary");
  if (!summary.checkVisibility({visibilityProperty: true})) return;
  const fields = [...document.querySelectorAll(".question label:not(.unused, [hidden]) [name]")];
  const question = fields.map((one) => [one.name, one.type === "checkbox" ? one.checked : one.value]);
  question.push(["ref", find("#ref").value], ["test", find("#test").value]);
  const asked = `${new URLSearchParams(question.filter(([, value]) => value))}`;
  sightings.add(JSON.stringify([asked, find("#verdict .badge").textContent, summary.textContent]));
}
new MutationObserver(look).observe(document.body, {subtree: true, childList: true, attributes: true});
setInterval(look, 10);
"""
GUARDS = ['left.addEventListener("abort", giveUp);', "if (left.aborted) return;"]


def wander(page, steps):
    """Random clicks and keys, under late replies. Yields each verdict seen, and the one that is right."""
    rng, delays = random.Random(16), random.Random(17)
    jobs = {"one": 1, "same": 1, "half": 0.5, "more": 1.1}
    for seed, (job, truth) in enumerate(jobs.items()):
        page.render(job, seed, truth)
    page.open("&ref=one&test=same")
    page.wait_for(BADGE, "PASS")
    page.tunnel.delay = lambda path: delays.choice([0, 0, 0.1, 0.6])
    page.script(WITNESS)

    def type_in(name, *texts):
        return page.find_all(f"[name={name}]") and page.type(f"[name={name}]", rng.choice(texts))

    def by_the_list():
        page.click("#home")
        page.click("#judge")

    def there_and_back():
        page.choose("#test", rng.choice([job for job in jobs if job != page.value("#test")]))
        page.browser.back()

    moves = [
        lambda: page.choose("#ref", rng.choice([*jobs, "", ""])),
        lambda: page.choose("#test", rng.choice([*jobs])),
        lambda: page.choose("[name=method]", rng.choice(["block", "sequential"])),
        lambda: type_in("expected", "0.5", "1.1", "") or type_in("tolerance", "5%", "0.01%", ""),
        lambda: page.pointer(page.find("#judge")).double_click().perform(),
        lambda: page.click("#swap"),
        by_the_list,
        there_and_back,
    ]
    for _ in range(steps):
        rng.choice(moves)()
        if rng.random() < 0.5:
            page.wait_for(BADGE, "^(?!ASKING)")
        else:
            time.sleep(rng.choice([0, 0.25]))
        for question, *seen in page.script(
            "const all = [...sightings].map((text) => JSON.parse(text)); sightings.clear(); return all"
        ):
            yield question, seen, right_answer(page.dashboard, question)


def right_answer(dashboard, question):
    path = f"/api/v1/verdict?{question}"
    if (status := dashboard.request(path).status) != 200:
        return ["no verdict", dashboard.json(path, status)["message"]]
    result = dashboard.snapshot(path)[0]["result"]
    return [result["verdict"], result["summary"]]


def is_right(seen, right):
    """The page puts buttons in place of flags."""
    return seen[0] == right[0] and seen[1].startswith(right[1].split("--")[0])


def test_under_random_clicks_and_late_replies_each_verdict_is_of_its_question(page):
    sightings = list(wander(page, 40))
    assert [sighting for sighting in sightings if not is_right(*sighting[1:])] == []
    questions = {question for question, _, _ in sightings}
    assert len(questions) >= 10 and {"pass", "fail"} <= {seen[0] for _, seen, _ in sightings}
    assert {"ref" in urllib.parse.parse_qs(question) for question in questions} == {True, False}


def test_that_run_catches_a_page_that_takes_late_replies(page):
    def without_guards(path, body):
        for guard in GUARDS if path.endswith("/feed.js") else []:
            assert guard.encode() in body
            body = body.replace(guard.encode(), b"")
        return body

    page.tunnel.edit = without_guards
    assert any(not is_right(seen, right) for _, seen, right in wander(page, 80))
    page.script("faults.length = 0")
