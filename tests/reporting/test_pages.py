"""What a reader can do on the pages, with the keyboard, in a real browser."""

import numpy as np
import pandas as pd
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select
from sklearn.linear_model import LogisticRegression

import glassnet
from tests.browser import LAPTOP, PHONE

pytestmark = pytest.mark.xdist_group("pages")
QUICK = {"epochs": 30, "repeats": 1, "compare": False, "hidden": [8], "network": "mlp", "batch_size": 32}
ATTACK = "</script><img src=x onerror=alert(1)>'\""
RANDOM = np.random.default_rng(0)
FLATS = pd.DataFrame(
    {"size": RANDOM.normal(5e4, 1e4, 90).round(1), "town": RANDOM.choice(["Bled", "Ptuj", ATTACK], 90)}
).assign(price=lambda x: 300 * x["size"] + 2e6 * (x["town"] == "Bled"))


def find(page, query):
    return page.find_element("css selector", query)


def press(page, *keys):
    ActionChains(page).send_keys(*keys).perform()


def listed(page):
    return page.execute_script(
        "return [...document.querySelectorAll('tbody tr')].map((x) => [...x.cells].map((y) => y.textContent))"
    )


def waterfall(page):
    texts = page.execute_script(
        "return [...document.querySelector('#waterfall').children].map((x) => x.textContent)"
    )
    return {label: float(number.split()[0]) for label, number in zip(texts[::3], texts[2::3], strict=True)}


@pytest.fixture(scope="module")
def prices(tmp_path_factory):
    result = glassnet.explain(FLATS, "price", figure_format="svg", **QUICK)
    result.save(folder := tmp_path_factory.mktemp("prices"))
    return result, folder


@pytest.mark.parametrize("width", [LAPTOP, PHONE])
def test_any_row_can_be_found_and_shows_what_the_saved_model_gives_it(prices, open_page, width):
    result, folder = prices
    page, place = open_page(folder / "rows.html", width), min({*range(40, 90)} - {x - 1 for x in result.rows})
    row = FLATS.iloc[[place]]
    assert "all 90 rows" in find(page, ".answer").text
    press(page, Keys.TAB, Keys.TAB, f"{row['size'].item():g} TRAINING")
    assert [x[:2] for x in listed(page)] == [[str(place + 1), "training"]]
    find(page, "tbody button").send_keys(Keys.ENTER)
    own = result.predictor.explain(row)
    assert waterfall(page) == pytest.approx(
        {
            "Average prediction": own.base_values[0],
            f"size = {row['size'].item():g}": own.values[0, 0],
            f"town = {row['town'].item()}": own.values[0, 1],
            "This row": result.predictor.predict(row)[0],
        },
        abs=20,
    )
    assert f"True: {row['price'].item():.0f}." in find(page, "#verdict").text


def test_rows_sort_as_numbers_and_text_stays_text(prices, open_page):
    page = open_page(prices[1] / "rows.html")
    for _ in range(2):
        find(page, "th:nth-child(3) button").send_keys(Keys.ENTER)
    find(page, "#next").send_keys(Keys.ENTER)
    assert [float(x[2]) for x in listed(page)] == pytest.approx([*FLATS["price"].nlargest(30)[15:]])
    find(page, "#search").send_keys("onerror")
    find(page, "tbody button").click()
    assert f"town = {ATTACK}" in waterfall(page) and not page.find_elements("css selector", "img")
    find(page, "#search").send_keys(" nowhere")
    assert find(page, "#count").text == "No row matches."


@pytest.mark.parametrize(("classes", "own"), [(2, False), (3, False), (3, True)])
def test_a_row_has_its_class_and_the_models_probability(tmp_path, open_page, classes, own):
    noisy = FLATS["price"] + np.random.default_rng(1).normal(0, 3e6, 90)
    frame = pd.DataFrame({"size": FLATS["size"] / 1e4, "sold": pd.qcut(noisy, classes, labels=False)})
    result = glassnet.explain(
        frame, "sold", LogisticRegression() if own else None, task="classification", max_rows=40, **QUICK
    )
    result.save(tmp_path)
    page = open_page(tmp_path / "rows.html")
    assert "40 (max_rows) of the 90 rows" in find(page, ".answer").text
    lines = pd.DataFrame(listed(page))
    chances = result.predictor.predict_proba(frame[["size"]].iloc[lines[0].astype(int) - 1])
    assert [*lines[3].astype(int)] == [*chances.argmax(1)]
    wanted = chances[:, 1] if classes == 2 else chances.max(1)
    np.testing.assert_allclose(lines[4].str.strip("<>%").astype(float), 100 * wanted, atol=0.11)
    outputs = sorted(option.text for option in Select(find(page, "#output")).options)
    unit = "probability" if own else "logit"
    assert outputs == (["log-odds of sold"] if classes == 2 else [f"{unit} of sold = {x}" for x in range(3)])


def test_a_report_opens_with_its_answer_and_links_its_evidence_and_files(prices, open_page, read_page):
    text = read_page(prices[1] / "report.html")
    assert text.index("It relies most on size") < text.index("Figure 1 One dot") < text.index("Findings")
    assert all(f"{name}: " in text for name in ("rows.html", "attributions.xlsx", "model.safetensors"))
    page = open_page(prices[1] / "report.html", PHONE)
    find(page, ".answer a[href*=summary]").send_keys(Keys.ENTER)
    picture = find(page, "figure:target img")
    assert picture.size["width"] < PHONE and find(page, "figure:target a[href$='.svg']")
    press(page, Keys.TAB, Keys.TAB, Keys.SPACE)
    assert picture.size["width"] > 900 and page.execute_script("return document.body.scrollWidth") <= PHONE


def test_a_notebook_shows_the_report_and_follows_its_links_inside_the_frame(prices, open_page, tmp_path):
    (tmp_path / "notebook.html").write_text(
        f"<meta charset=utf-8><link rel=icon href=data:,>{prices[0]._repr_html_()}"
    )
    page = open_page(tmp_path / "notebook.html")
    page.switch_to.frame(0)
    find(page, ".answer a").send_keys(Keys.ENTER)
    assert "Scores on test rows" in find(page, "figure:target").text
    page.switch_to.default_content()


def test_the_reader_can_try_the_formula(tmp_path, open_page, read_page):
    """On division, where a, b and the answer each lie on the circles in an order of their own."""
    quick = {"architecture": "mlp", "learning_rate": 0.01, "epochs": 800, "train_fraction": 0.85}
    run = glassnet.train_modular(23, preset="small", operation="divide", **quick)
    (found := glassnet.inspect(run.model)).save(tmp_path)
    assert "formula.py: " in read_page(tmp_path / "report.html")
    for k, points in found.dissection.circuit.circles.items():
        places, circle = points @ [1, 1j], np.exp(2j * np.pi * k * np.arange(len(points)) / len(points))
        assert points[:, 1].any() == (2 * k != len(points))
        assert np.vdot(circle, places).real > 0.8 * np.linalg.norm(circle) * np.linalg.norm(places)

    page = open_page(tmp_path / "report.html", PHONE)
    for a, b, said in (21, 7, "to 3."), (1, 2, "to 12."), (23, 1, "…, 22."), (0, 5, "apart."):
        for name, value in {"a": a, "b": b}.items():
            find(page, f"input[name={name}]").send_keys(Keys.CONTROL, "a", Keys.NULL, str(value))
        assert find(page, ".demo output").text.endswith(said)
