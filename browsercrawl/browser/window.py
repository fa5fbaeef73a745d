"""A tab's window: its size for the page, and how little of it is painted."""

import base64

from playwright.async_api import CDPSession

from .driver.frames import Frames
from .settings import Screen

# Painting is a third of the cost of a page that moves. Pages are laid out, observed and clicked at their full size.
THUMBNAIL_SCALE = 1 / 16


async def set_screen(session: Frames | CDPSession, screen: Screen) -> None:
    width, height, ratio = screen
    size = {"width": width, "height": height, "screenWidth": width, "screenHeight": height, "mobile": False}
    painted = {"x": 0, "y": 0, "width": width, "height": height, "scale": THUMBNAIL_SCALE}
    await session.send("Emulation.setDeviceMetricsOverride", {**size, "deviceScaleFactor": ratio, "viewport": painted})


async def take_screenshot(frames: Frames, screen: Screen) -> bytes:
    """A JPEG of what the window shows, which Chromium paints in full for this one picture."""
    shown = (await frames.send("Page.getLayoutMetrics"))["cssLayoutViewport"]  # right to left, it does not begin at 0
    corner = {"x": shown["pageX"], "y": shown["pageY"]}
    clip = {**corner, "width": screen.width, "height": screen.height, "scale": 1 / screen.pixel_ratio}
    picture = await frames.send("Page.captureScreenshot", {"format": "jpeg", "quality": 60, "clip": clip})
    return base64.b64decode(picture["data"])
