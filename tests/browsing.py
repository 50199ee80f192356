"""What a person does with a notebook in a browser."""

from playwright.sync_api import expect

FIGURE = ".howsure"
WIDTHS = 1920, 390  # a projector and a phone


def opened(page, address):
    page.goto(address)
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )


def command(page, name):
    return page.evaluate("name => window.jupyterapp.commands.execute(name).then(Boolean)", name)


def run_all(page, address):
    opened(page, address)
    assert command(page, "notebook:run-all-cells")


def restart_and_run_all(page):
    page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    assert command(page, "notebook:run-all-cells")


def save(page):
    page.evaluate("window.jupyterapp.shell.currentWidget.context.save()")


def upload(figure, name, content, which=0):
    with figure.page.expect_file_chooser() as chooser:
        figure.locator("button.howsure-upload").nth(which).click()
    content = content.encode() if isinstance(content, str) else content
    chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": content})


def type_in(figure, text, which=0):
    figure.locator("input[type=text]").nth(which).fill(text)
    figure.page.keyboard.press("Enter")


def download(figure, button):
    with figure.page.expect_download() as started:
        figure.get_by_role("button", name=button).click()
    return started.value.path().read_bytes()


def move_a_slider(figure, stops=1):
    """Move the first slider, wait for the answer, and say whether the picture changed."""
    picture, handle = figure.locator("img.widget-image"), figure.locator(".noUi-handle").first
    expect(picture).to_have_js_property("complete", True)
    answer = "e => [e.querySelector('img.widget-image').src, e.querySelector('p').textContent]"
    before = figure.evaluate(answer)
    at_start = float(handle.get_attribute("aria-valuenow")) == 0
    for _ in range(stops):
        handle.press("ArrowRight" if at_start else "ArrowLeft")
    figure.page.wait_for_function(
        f"([e, before]) => String(({answer})(e)) != String(before)",
        arg=[figure.element_handle(), before],
    )
    expect(picture).to_be_visible()
    return picture.get_attribute("src") != before[0]


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
