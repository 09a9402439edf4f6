"""A loopback server that answers the Hub requests of a push and of a download."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class StandInHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.private = {}, {}
        self.branches = {}  # (repository, name) -> files, for all but main
        self.requests, self.failing_commits = [], 0

    def commit_id(self, repo):
        return hashlib.sha1(b"".join([repo.encode(), *self.files[repo].values()])).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, body, status=200, **headers):
        self.server.requests.append(self.path)
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {**headers, "Content_Length": len(data)}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def do_POST(self):
        hub, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers.get("Authorization", "Bearer hf_dummy") != "Bearer hf_dummy":
            return self.reply({"error": "Invalid credentials"}, 401)
        if self.path == "/api/validate-yaml":
            return self.reply({})
        if self.path == "/api/repos/create":
            asked = json.loads(body)
            repo = f"{asked['organization']}/{asked['name']}"
            hub.private.setdefault(repo, bool(asked.get("private") or asked.get("visibility") == "private"))
            hub.files.setdefault(repo, {})
            return self.reply({"url": f"{hub.url}/{repo}"})
        repo, action, branch = re.match(r"/api/models/([^/]+/[^/]+)/(\w+)/([^/?]+)", self.path).groups()
        if action == "branch" or (action == "commit" and "create_pr" in self.path):
            branch = branch if action == "branch" else "refs/pr/1"
            hub.branches.setdefault((repo, branch), dict(hub.files[repo]))
        if (files := hub.files[repo] if branch == "main" else hub.branches.get((repo, branch))) is None:
            return self.reply({}, 404, X_Error_Code="RevisionNotFound")
        if action == "branch":
            return self.reply({})
        if action == "preupload":
            paths = [file["path"] for file in json.loads(body)["files"]]
            return self.reply({"files": [{"path": p, "uploadMode": "regular", "shouldIgnore": False} for p in paths]})
        if hub.failing_commits:
            hub.failing_commits -= 1
            return self.reply({"error": "Storage is full"}, 400)
        for line in map(json.loads, body.splitlines()):
            if line["key"] == "file":
                files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
        return self.reply(
            {"commitUrl": f"{hub.url}/{repo}/commit/{hub.commit_id(repo)}", "commitOid": hub.commit_id(repo)}
            | {"pullRequestUrl": f"{hub.url}/{repo}/discussions/1"}
        )

    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        repo, rest = re.match(r"(?:/api/models)?/([^/]+/?[^/]*)(.*)", path).groups()
        if repo not in hub.files:
            return self.reply({}, 404, X_Error_Code="RepoNotFound")
        files, commit = hub.files[repo], hub.commit_id(repo)
        if not rest or rest.startswith("/revision/"):
            return self.reply({"id": repo, "sha": commit, "private": hub.private[repo]})
        if re.fullmatch(r"/tree/[^/]+", rest):
            return self.reply(
                [{"type": "file", "path": name, "size": len(files[name]), "oid": commit} for name in files]
            )
        if (name := re.sub(r"^/resolve/[^/]+/", "", rest)) in files:
            return self.reply(files[name], ETag=hashlib.sha1(files[name]).hexdigest(), X_Repo_Commit=commit)
        return self.reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)

    do_HEAD = do_GET
