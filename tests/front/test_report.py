"""The report, as a person uses it in a browser."""

import shutil

import pytest
from PIL import Image, ImageDraw

MARKUP = "</script><img src=x onerror=document.title=1> $facts &amp;"
ROW = f"""\
terminal jar ~ Colour("#c8281e")  # {MARKUP}
Shelf -> Place at around((i + 0.5) * width / 3, 0.25 * height, 40, 40) for i in 3
Place -> jar
Place -> empty
"""
SIGN = """\
terminal red ~ Colour("#c8281e")
terminal white ~ Colour("#ffffff")
pattern target -> Rim Core^2 Rim
    scale u
    Rim -> red^4
    Core -> red white^2 red
"""


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield (
            browser := driver.chromium.launch(
                executable_path=program, args=["--disable-gpu", "--disable-quic"]
            )
        )
        browser.close()


@pytest.fixture
def picture(tmp_path):
    """Jars in the first two places of the shelf, and one below it."""
    image = Image.new("RGB", (300, 200), (120, 150, 130))
    for x, y in ((50, 50), (150, 50), (150, 150)):
        ImageDraw.Draw(image).rectangle((x - 20, y - 20, x + 19, y + 19), "#c8281e")
    ImageDraw.Draw(image).rectangle((140, 140, 159, 159), "white")
    image.save(path := tmp_path / "<b onclick=x>jars & co.png")
    return path


@pytest.fixture
def report(browser, cli, picture, tmp_path):
    page, trouble = browser.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.url.endswith("report.html") or trouble.append(request.url))

    def show(text, *options):
        (grammar := tmp_path / "<i>a.grammar").write_text(text)
        done = cli("parse", grammar, picture, "--report", tmp_path / "report.html", *options)
        assert done.status == 0, done.err
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield show
    page.close()
    assert not trouble


def why(page, x, y):
    place = "([x, y]) => new DOMPoint(x, y).matrixTransform(byId('picture').getScreenCTM()).toJSON()"
    point = page.evaluate(place, [x, y])
    page.mouse.click(point["x"], point["y"])
    return page.inner_text("#why")


def test_a_click_says_why_a_place_was_found_or_missed(report):
    page = report(ROW)
    assert "2 jar" in page.inner_text("#summary")
    assert "Found: jar" in why(page, 50, 50)
    assert "Shelf > Place[0] > jar" in page.inner_text("#why")
    assert "Nothing here looked like" in why(page, 250, 50)
    assert page.locator("#source .lit").all_inner_texts() == ["Place -> empty"]
    assert "the layout of Shelf has no place for it" in why(page, 135, 150)
    page.mouse.wheel(0, -100)
    page.wait_for_function("() => byId('picture').viewBox.baseVal.width === 240")
    assert page.locator("#unused path").count() == 1
    page.select_option("#map-choice", label="jar")
    assert page.get_attribute("#map", "href").startswith("data:image/png")
    assert page.locator("#moves tr").count() > 1
    assert page.locator("#trace polyline").count() > 1


def test_pointing_at_a_node_lights_its_box_and_line_and_users_text_stays_text(report, picture):
    page = report(ROW)
    page.hover("#tree >> text=Place[1]")
    assert page.get_attribute("#lit", "d") == "M130,30L170,30L170,70L130,70Z"
    assert page.locator("#source .lit").all_inner_texts() == ["Place -> jar"]
    assert page.title() == page.inner_text("h1") == str(picture)
    assert MARKUP in page.inner_text("#source")
    assert page.locator("img, i, h1 *").count() == 0


def test_a_miss_is_explained_even_on_something_that_was_found(report):
    page = report('terminal wall ~ Colour("#789682")\n' + ROW.replace("Shelf -> ", "Shelf -> wall, "))
    assert "Found: wall. There is evidence for jar here" in why(page, 135, 150)


def test_a_straightened_parse_is_shown_on_the_original(report):
    page = report(ROW, "--corners", "0,0 300,0 290,200 10,200")
    assert "straightened" in page.inner_text("#summary")
    assert "has no place for it" in why(page, 135, 150)


def test_a_match_is_shown_beside_its_reference(report):
    page = report(SIGN)
    assert "Found: target" in why(page, 150, 150)
    widths = (
        page.locator("#matches figure")
        .first.locator("img")
        .evaluate_all("all => all.map(i => i.naturalWidth)")
    )
    assert widths[0] == widths[1] > 0


def test_only_an_earlier_report_is_replaced(cli, picture, tmp_path):
    (grammar := tmp_path / "a.grammar").write_text(ROW)
    assert [cli("parse", grammar, picture, "--report", tmp_path / "r.html").status for _ in range(2)] == [
        0,
        0,
    ]
    assert "not an earlier report" in cli("parse", grammar, picture, "--report", grammar).err
    assert grammar.read_text() == ROW
    shutil.copy(picture, tmp_path / "other.png")
    assert cli("parse", grammar, tmp_path, "--report", tmp_path / "r.html").status == 2
