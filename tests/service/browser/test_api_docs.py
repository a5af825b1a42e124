from playwright.sync_api import expect


def test_a_route_can_be_tried_with_nothing_from_outside(page, server):
    page.goto(f"{server.url}/docs")
    page.get_by_text("Read a text, sentence by sentence").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"sentences"')
