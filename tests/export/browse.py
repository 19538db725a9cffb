"""Opens a page in headless Chromium and uses it with real mouse and key events.

Usage: browse.py PAGE STEP...
  click=NAME   clicks the widest box with that text      type=TEXT   types into the focused field
  key=KEY      presses a key                             choose=ID   moves a menu to its next entry
  press=CSS    clicks the element that the selector finds  back        goes back in the history
  reload       opens the present URL afresh              url=TEXT    opens the page afresh with #TEXT
  show         prints the page's state as a line of JSON shot=FILE   saves a screenshot
Exits with 1 if the page throws, opens a dialog or requests anything but itself.
"""

import base64
import json
import os
import pathlib
import subprocess
import sys
import tempfile

STATE = """(() => {
  const text = id => document.getElementById(id).textContent;
  const whole = document.getElementById('boxes').clientWidth;
  const boxes = [...document.querySelectorAll('#boxes div')].map(div => {
    const place = div.getBoundingClientRect();
    return {name: div.textContent, share: place.width / whole, x: place.x + place.width / 2,
            y: place.y + place.height / 2, isMatch: div.classList.contains('match'),
            colour: getComputedStyle(div).backgroundColor.match(/\\d+/g).map(Number)};
  });
  const rows = [...document.querySelectorAll('#rows tr')].map(row => [...row.cells].map(cell => cell.textContent));
  return {title: text('title'), name: text('name'), cost: text('cost'), matched: text('matched'), boxes, rows,
          facts: text('facts'), warnings: text('warnings'), legend: text('legend'), url: location.hash,
          search: document.getElementById('search').value, images: document.images.length};
})()"""


class Browser:
    def __init__(self, folder):
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
                 "--disable-background-networking", "--disable-component-update", "--window-size=1280,800",
                 "--remote-debugging-pipe", f"--user-data-dir={folder}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        # Chromium reads commands from descriptor 3 and answers on 4.
        self.process = subprocess.Popen(["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", *flags],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread = b""
        self.events = []
        self.session = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network"):
            self.call(domain + ".enable")

    def receive(self):
        while b"\0" not in self.unread:
            self.unread += self.process.stdout.read1() or sys.exit("Chromium has ended")
        message, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(message)
        if message.get("method") in ("Runtime.exceptionThrown", "Page.javascriptDialogOpening"):
            sys.exit(json.dumps(message))
        self.events.append(message)
        return message

    def call(self, method, **params):
        self.process.stdin.write(json.dumps({"id": 1, "method": method, "params": params, **self.session}).encode())
        self.process.stdin.write(b"\0")
        self.process.stdin.flush()
        while "id" not in (message := self.receive()):
            pass
        return message["result"] if "result" in message else sys.exit(json.dumps(message))

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, url):
        self.call("Page.navigate", url="about:blank")
        self.call("Page.navigate", url=url)
        while self.evaluate("location.protocol + document.readyState") != "file:complete":
            pass

    def evaluate(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                         awaitPromise=True)["result"].get("value")

    def press(self, key, **details):
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key, **details)

    def click(self, x, y):
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=0, y=0)

    def perform(self, step):
        action, _, argument = step.partition("=")
        if action == "click":
            box = max((box for box in self.evaluate(STATE)["boxes"] if box["name"] == argument),
                      key=lambda box: box["share"])
            self.click(box["x"], box["y"])
        elif action == "press":
            place = self.evaluate(f"document.querySelector({json.dumps(argument)}).getBoundingClientRect().toJSON()")
            self.click(place["x"] + place["width"] / 2, place["y"] + place["height"] / 2)
        elif action == "back":
            self.evaluate("new Promise(done => { addEventListener('popstate', () => done()); history.back(); })")
        elif action == "reload":
            self.open(self.evaluate("location.href"))
        elif action == "url":
            self.open(self.evaluate("location.href").partition("#")[0] + "#" + argument)
        elif action == "type":
            self.call("Input.insertText", text=argument)
        elif action == "key":
            self.press(argument)
        elif action == "choose":
            self.evaluate(f"document.getElementById('{argument}').focus()")
            self.press("ArrowDown", windowsVirtualKeyCode=40)
        elif action == "shot":
            pathlib.Path(argument).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
        else:
            print(json.dumps(self.evaluate(STATE)))


def main(page, *steps):
    url = pathlib.Path(page).resolve().as_uri()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        browser = Browser(folder)
        try:
            browser.open(url)
            for step in steps:
                browser.perform(step)
        finally:
            browser.process.terminate()
            browser.process.wait()
    requests = {request["request"]["url"] for request in browser.seen("Network.requestWillBeSent")}
    if requests != {url}:
        sys.exit(f"requests: {requests}")


main(*sys.argv[1:])
