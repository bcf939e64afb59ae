import io
import json
import shutil
import time
import zipfile
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest

from actline.review.server import serving


class Page:
    """Asks a review's server for what its page does."""

    def __init__(self, address):
        self.address = urlsplit(address)

    def call(self, method, path, body=None, **query):
        connection = HTTPConnection(self.address.netloc)
        connection.request(method, f"{self.address.path}api/{path}?{urlencode(query)}", body and json.dumps(body))
        with connection.getresponse() as response:
            data = response.read()
        connection.close()
        return response.status, json.loads(data) if response.getheader("Content-Type") == "application/json" else data

    def get(self, path, **query):
        status, answer = self.call("GET", path, **query)
        assert status == 200, answer
        return answer

    def post(self, path, body=None, **query):
        status, answer = self.call("POST", path, body, **query)
        assert status == 200, answer
        return answer

    def segments(self, video):
        return self.get("timeline", video=video)["segments"]

    def spans(self, video):
        return [(s["start"], s["end"], s["label"] + "?" * bool(s["source"])) for s in self.segments(video)]

    def change(self, video, old, **changes):
        """Makes the first segment with a label the person's, with some changes."""
        segment = next(s for s in self.segments(video) if s["label"] == old)
        own = segment | {"source": "", "confidence": None} | changes
        self.post("timeline", {"remove": [segment], "add": [own]}, video=video)

    def predicted(self, video):
        while (job := self.get("status", video=video)["prediction"])["state"] in ("running", "waiting"):
            time.sleep(0.05)
        return job

    def trained(self):
        self.post("training")
        while (job := self.get("status")["training"])["state"] == "running":
            time.sleep(0.05)
        return job

    def exported(self, format, **query):
        while (answer := self.call("GET", "export", format=format, **query))[0] == 202:
            time.sleep(0.05)
        assert answer[0] == 200, answer[1]
        with zipfile.ZipFile(io.BytesIO(answer[1])) as archive:
            return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def reviewing():
    @contextmanager
    def reviewing(*arguments, **settings):
        with serving(*arguments, port=0, **settings) as address:
            yield Page(address)

    return reviewing


@pytest.fixture
def videos(tmp_path, video_data):
    return shutil.copytree(video_data, tmp_path / "videos")
