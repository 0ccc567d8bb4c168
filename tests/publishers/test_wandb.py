import gzip
import json
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.github.github_stand_in import serving
from tests.publishers.wandb_files import offline, saved_runs
from tests.support import sitegen, write_tree
from tests.track.tracking import column, start, train, valid

SECRET = "opensesame123"
HEADER = json.dumps({f"layer.{number}": {"dtype": "F32"} for number in range(300)}).encode()
UNTOUCHED = {
    "model.safetensors": len(HEADER).to_bytes(8, "little") + HEADER + b"\0\r\n\xff" * 100,
    "zeros.npy": b"\x93NUMPY\x01\0v\0{'descr': '<f4'}".ljust(128) + bytes(4000),
    "loss.npy": b"\x93NUMPY\x01\0v\0{'descr': '<f4'}".ljust(128) + bytes(4000),
    "lex.s2t": b"words " * 8000 + bytes(100),
    "vocab.txt": "caf\xe9\r\n".encode("cp1252"),
}


def assert_no_secret(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert files
    assert [path for path in files if SECRET.encode() in path.read_bytes()] == []


def test_track_keeps_one_run_through_a_restart_and_masks_all_it_sends(tmp_path):
    first = start(**{"api-key": SECRET}) + train(10, 3) + train(20, 2) + valid(20, "bleu-detok", 7.5)
    second = start(5, **{"api-key": SECRET}) + train(10, 2.5)
    files = {"train.log": first, "old.log.gz": gzip.compress(f"got {SECRET}\n".encode()), ".env": SECRET}
    write_tree(tmp_path / "artifacts", files | UNTOUCHED)
    write_tree(tmp_path, {"private.txt": "not for upload"})
    (tmp_path / "artifacts/link.txt").symlink_to(tmp_path / "private.txt")
    flags = ["--wandb-project", "en/nl", "--wandb-group", "prod", "--wandb-run-name", "student"]
    flags += ["--tags", "taskcluster", "ci"]
    options = {"cwd": tmp_path, "env": offline(tmp_path / "first")}
    done = sitegen("track", *flags, "--wandb-artifacts", "artifacts", input=first + second, **options)
    sitegen("track", *flags, input=train(30), cwd=tmp_path, env=offline(tmp_path / "second"))

    (run,), (continued,) = saved_runs(tmp_path / "first"), saved_runs(tmp_path / "second")
    assert done.stdout == first + second
    assert (run.about.project, run.about.run_group, run.about.display_name) == ("en-nl", "prod", "student")
    assert list(run.about.tags) == ["taskcluster", "ci"]
    assert continued.about.run_id == run.about.run_id
    assert run.step_metrics["*"] == "update"
    assert run.curve("cost") == [(10, 3), (20, 2), (10, 2.5)]
    assert run.curve("bleu_detok") == [(20, 7.5)]
    assert (run.config["learn-rate"], run.config["api-key"]) == (0.0003, "[masked]")
    uploaded = run.artifacts["logs"]
    assert sorted(uploaded) == sorted([*UNTOUCHED, "old.log.gz", "train.log"])
    assert uploaded["train.log"].decode() == first.replace(SECRET, "[masked]")
    assert gzip.decompress(uploaded["old.log.gz"]) == b"got [masked]\n"
    assert {name: uploaded[name] for name in UNTOUCHED} == UNTOUCHED
    assert "link.txt is not uploaded" in done.stderr
    assert_no_secret(tmp_path / "first")


class RefusesTheFirstId(BaseHTTPRequestHandler):
    """As much of the service as the client needs to start and finish a run."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, answer = 200, {"data": {"createRunFiles": {"runID": "", "uploadHeaders": [], "files": []}}}
        if request.get("operationName") == "UpsertBucket" and (name := request["variables"].get("name")):
            self.server.ids.append(name)
            run = {"id": name, "name": name, "project": {"name": "p", "entity": {"name": "e"}}}
            answer = {"data": {"upsertBucket": {"bucket": run}}}
            if name == self.server.ids[0]:
                message = f"run {name} was previously created and deleted; try a new run id"
                status, answer = 410, {"errors": [{"message": message}]}
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)


def test_a_run_that_was_deleted_is_sent_under_the_next_id(tmp_path):
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), RefusesTheFirstId)) as server:
        server.ids = []
        env = offline(tmp_path / "wandb") | {"WANDB_MODE": "online", "WANDB_API_KEY": "0" * 40}
        env |= {"WANDB_BASE_URL": f"http://127.0.0.1:{server.server_port}", "no_proxy": "127.0.0.1"}
        sitegen(
            "track",
            write_tree(tmp_path, {"a.log": train(10)}) / "a.log",
            "--wandb-project",
            "p",
            env=env,
            cwd=tmp_path,
        )
    assert server.ids[-1] == f"{server.ids[0]}-2"


def test_without_the_client_the_other_publishers_go_on(tmp_path):
    env = {"PYTHONPATH": str(write_tree(tmp_path / "hidden", {"wandb.py": "raise ImportError"}))}
    done = sitegen("track", "--wandb-project", "p", "-o", tmp_path, input=train(10), env=env)
    assert done.stderr.count('pip install ".[wandb]"') == 1
    assert column(tmp_path / "training.csv") == ["10"]
    assert 'pip install ".[wandb]"' in sitegen("publish", "wandb", tmp_path, env=env, code=1).stderr


def test_a_mozilla_tree_gives_the_values_that_mozillas_tracker_sends(shared, tmp_path):
    tree = shared / "data/mozilla/fi-en-tree"
    sitegen("publish", "wandb", tree, env=offline(tmp_path / "wandb"), cwd=tmp_path)
    runs = {run.about.display_name: run for run in saved_runs(tmp_path / "wandb")}
    assert sorted(runs) == ["group_logs", "speed", "student", "student-finetuned"]
    assert list(runs)[-1] == "group_logs"
    assert {(run.about.project, run.about.run_group) for run in runs.values()} == {("fi-en", "opusprod")}

    calls = json.loads((shared / "expected/fi-en-wandb-calls.json").read_text())
    expected = Counter((call["step"], *pair) for call in calls for pair in call["data"].items())
    names = {name for _, name, _ in expected}
    sent = Counter(
        (step, name, value) for run in runs.values() for name in names for step, value in run.curve(name)
    )
    # Mozilla's tracker sends the epoch once for a round of validation, and sitegen with each line of it.
    assert set(sent) == set(expected)
    assert {name for _, name, _ in sent - expected} == {"epoch"}

    assert runs["student"].config["dim-emb"] == 256
    assert runs["speed"].summary["status"] == "evaluated"
    assert {"Metric": "bleu_detok", "Value": 32.3} in runs["student"].table("flores_devtest")
    group = runs["group_logs"]
    assert group.config["experiment.name"] == "opusprod"
    assert len(group.table("metrics")) == 12
    logs = tree / "logs/fi-en/opusprod"
    assert set(group.artifacts["opusprod"]) == {str(path.relative_to(logs)) for path in logs.rglob("*.log")}


def test_any_tree_can_be_sent_and_a_secret_of_its_config_is_masked_in_its_logs(tmp_path):
    files = {
        "sweep/a/config.json": json.dumps({"HF_TOKEN": SECRET, "lr": 0.1}),
        "sweep/a/metrics.csv": "step,loss\n1,2.5\n2,1.5\n2,nan\n",
        "sweep/a/stdout.log": f"logging in with {SECRET}\n",
    }
    tree = write_tree(tmp_path / "tree", files)
    sitegen("publish", "wandb", tree, env=offline(tmp_path / "wandb"), cwd=tmp_path)
    run, group = saved_runs(tmp_path / "wandb")
    assert str(run.curve("loss")) == "[(1, 2.5), (2, 1.5), (2, nan)]"
    assert (run.config["HF_TOKEN"], run.summary["status"]) == ("[masked]", "diverged")
    assert group.artifacts == {"sweep": {"stdout.log": b"logging in with [masked]\n"}}
    assert_no_secret(tmp_path / "wandb")
