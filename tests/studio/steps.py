"""What a user does on the recording page."""

import numpy as np
from playwright.sync_api import expect


def go_to(page, frame):
    page.keyboard.press("g")
    page.keyboard.type(f"{frame}\n")
    expect(page.locator("#stage")).to_have_attribute("data-frame", str(frame))


def stroke(page, points):
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*point)
    page.mouse.up()
    saved(page)


def saved(page):
    expect(page.locator("#saved")).to_have_text("Saved")


def on_screen(page, points):
    """Shows the whole of a 68-pixel frame, and returns where the points then are."""
    page.keyboard.press("0")
    box = page.locator("#stage").bounding_box()
    middle = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
    return (middle + (np.asarray(points) - 33.5) * min(box["width"], box["height"]) / 68).tolist()
