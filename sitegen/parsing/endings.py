"""Lines by which any console log shows that its program died, and of what, or that it lived on."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sitegen.model import Event, Status
from sitegen.parsing.durations import seconds_in_line
from sitegen.storage.file import InputFile

ILLEGAL_ACCESS = "illegal memory access"
LAUNCHER_CAUSE = "a task exited with an error"
SIGNAL = "a signal"

_MAX_TEXT = 400
_WATCHED_LINES = 300  # after an error or a traceback's frame, each line is read
# Cheap to look for; only a line that holds one is put to the patterns below.
_ERROR_CLUES = (
    *(b"rror", b"xception", b"CANCELLED", b"ut of memory", b"imeout", b"Killed", b"Segmentation"),
    *(b"bad_alloc", b"Interrupt", b"oom-", b"core dumped", b"job killed", b" ERROR]"),
    *(b"stopping training", b"terminating training"),
)
_CLUES = (
    *_ERROR_CLUES,
    *(b"Traceback", b"ing comp", b"ing Comp", b"ing fin", b"ing Fin", b"ing ended", b"ing done", b"ing conv"),
    *(b"inished Tr", b"inished tr", b"one training", b"raining time", b"fit` stopped"),
    *(b"nd of training", b"ing was fin", b"epochs completed in"),
    *(b"arly stop", b"arly Stop", b"topping early", b"TRAINING ", b"FINAL ", b"Final "),
    *(
        b"mark comp",
        b"iment comp",
        b"iment fin",
        b"ll done",
        b"ll Done",
        b"un took",
        b"ent took",
        b"ing took",
    ),
    "训练".encode(),
)
# Warnings, settings, sample translations, shell traces, and conda's complaint, which ends no script
_HARMLESS = re.compile(
    r"\bWARN(?:ING)?\b|Warning\b|(?:^|[\[:])W\d{3,4} \d\d:|\d: W \S{1,300}\.cc:"
    r"|\[config\]|\b(?:Hyp|Ref|Src):|Best translation|^\++ |^CommandNotFoundError: "
)

# The first pattern that matches names the cause.
_CAUSES: list[tuple[re.Pattern[str], Status, str]] = [
    # Error: Unhandled exception of type 'St9bad_alloc': std::bad_alloc
    # slurmstepd: error: Detected 1 oom-kill event(s) in StepId=5.0
    (
        re.compile(r"bad_alloc|\bMemoryError\b|oom[-_]kill|Out of memory: Kill|DefaultCPUAllocator"),
        "oom",
        "out of host memory",
    ),
    # torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 3.00 GiB.
    # Error: CUDA error 2 'out of memory' - /marian/src/tensors/gpu/device.cu:38
    (
        re.compile(
            r"(?:CUDA|HIP|MPS|XPU|[Cc]uda|GPU).{0,40}out of memory|\.OutOfMemoryError|CUDA error 2\b|OOM when"
        ),
        "oom",
        "out of GPU memory",
    ),
    # Error: Failed to allocate memory on CPU
    (
        re.compile(
            r"(?i)error.{0,200}(?:out of memory|(?:failed to|cannot) allocate memory)|^out of memory$"
        ),
        "oom",
        "out of memory",
    ),
    # Error: Unhandled exception of type 'N6marian19DivergenceExceptionE': Detected training divergence
    # FloatingPointError: Loss became infinite or NaN at iteration=412!
    # Loss is nan, stopping training
    (
        re.compile(
            r"DivergenceException|FloatingPointError: (?:Loss became|Minimum loss scale|gradients are Nan)"
            r"|(?:Loss is (?:nan|-?inf), stopping|Invalid loss, terminating) training"
        ),
        "diverged",
        "",
    ),
    # [Rank 5] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=911, ...
    (
        re.compile(r"collective operation timeout|NCCL.{0,30} [Tt]imeout(?: in|:(?! *+\d)|\.?$)"),
        "timeout",
        "NCCL timeout",
    ),
    # slurmstepd: error: *** JOB 5021 ON node-17 CANCELLED AT 2026-03-02T10:00:00 DUE TO TIME LIMIT ***
    (re.compile(r"DUE TO TIME LIMIT"), "timeout", "Slurm time limit"),
    (re.compile(r"CANCELLED AT .{0,40}DUE TO NODE FAILURE"), "failed", "node failure"),
    (re.compile(r"CANCELLED AT .{0,40}DUE TO PREEMPTION"), "interrupted", "Slurm pre-emption"),
    (re.compile(r"\*\*\* .{0,200}CANCELLED AT"), "interrupted", "Slurm cancellation"),
    # =>> PBS: job killed: walltime 3620 exceeded limit 3600
    (re.compile(r"job killed: walltime"), "timeout", "PBS time limit"),
    # Ranks that share a terminal run their last words together: KeyboardInterruptKeyboardInterrupt
    (re.compile(r"(?:^|[\]:] ?|Interrupt *+)KeyboardInterrupt:?\s*+$"), "interrupted", "Ctrl-C"),
    (re.compile(r"^Detected KeyboardInterrupt, attempting"), "interrupted", "Ctrl-C"),  # Lightning
    # torch.distributed.elastic.multiprocessing.api.SignalException: Process 7 got signal: 15
    (re.compile(r"SignalException: "), "interrupted", SIGNAL),
    (re.compile(r"illegal memory access"), "failed", ILLEGAL_ACCESS),
    # [CUDA ERROR] at file train_gpt2.cu:265:
    (re.compile(r"^\[(?:CUDA|cuBLAS|cuDNN|NCCL) ERROR\]"), "failed", "an error on the GPU"),
    (re.compile(r"Segmentation fault"), "failed", "segmentation fault"),
    # train.sh: line 9: 4121 Bus error               (core dumped) python train.py
    (re.compile(r"\(core dumped\)|Fatal Python error: "), "failed", "a crash"),
    # Error: File 'corpus.en' does not exist
    (re.compile(r"Error: .{0,40}[Ff]ile '.{0,1000}' does not exist"), "failed", "missing file"),
    # train.sh: line 9: 4121 Killed                  python train.py
    (re.compile(r"^Killed\s*+$|line \d++: ++\d++ Killed"), "failed", "killed by a signal"),
]
# [default1]:[rank1]: OSError: [Errno 116] Stale file handle
_EXCEPTION = re.compile(
    r"(?:^|[\]:] ?)(?:[a-z_][\w.]{0,200}\.)?([A-Z]\w{0,60}(?:Error|Exception)|Exception)(?:: |:?$)"
)
_A_RESULT = re.compile(r"[a-z]_Error: ++[-+]?[\d.]++(?:e[-+]?\d++)?\s*+$")  # Policy_Error: 2
# A traceback quotes source code, indented: `    raise MemoryError("no room")`
_QUOTED_CODE = re.compile(r"(?:^|\]:) {2,}+(?:raise|except|print|logg\w++\.\w++)\b")
# [2022-07-13 05:49:21] Error: Labels not matching logits shape; but `Error: 0.12` is a result
_PLAIN_ERROR = re.compile(r"(?:^|\] )Error: (?!\s*+[-+]?(?:\.?\d[\d.e+-]*+%?|nan)(?:$|[,;|\t]| ++\S++[:=]))")
# srun: error: node-17: task 0: Exited with exit code 1
_LAUNCHER_ERROR = re.compile(r"srun: error: .{0,200}(?:Exited with exit code|Killed|Aborted)")

# What a launcher or a logger puts before a line: `3: `, `[default0]:[rank0]: `, `(train pid=71) `
_PREFIX = re.compile(r"^(?: *\d++: )?(?:\[[^\]]{1,60}+\]:? ?|\([^)]{0,60}pid=[^)]{1,60}+\) )*+")
_TRACEBACK = "Traceback (most recent call last):"
# StopIteration, or mylib.errors.DataCorrupt: shard 3 is bad
_RAISED = re.compile(r"(?:[\w.<>]{1,200}\.(?=\w)|(?=[A-Z]\w*[a-z]))([A-Za-z_]\w{0,80})(?:: (?!\d+/\d).*|:)?")
# What comes before a traceback that ends no program
_IGNORED = re.compile(r"Exception ignored|Exception in thread|--- Logging error ---|Error in atexit")
_CHAINED = re.compile(r"During handling of the above exception|The above exception was the direct cause")
# Epoch 7 finished, or step=1200; but not a progress bar, which is drawn once more after a crash
_COUNTER = re.compile(r"(?i:\b(?:epoch|step|iter|iteration))[ :=\[#]{1,4}(\d++)(?!\.\d++ ON)")
_AFTERMATH = re.compile(r"%\||wandb:|srun:|slurm")
# Training complete. Saved model.
_CLOSING = re.compile(
    r"(?:^|[\]:|-] )[\W_]{0,20}"
    r"(?:(?:Training|TRAINING|Fine-?tuning|Experiment|Benchmark)"
    r" (?i:completed?|finished|ended|done|converged)"
    r"|(?:Finished|[Dd]one|End of) [Tt]raining|The training was finished|\d++ epochs completed in)"
    r"(?! *+(?:[:=] *+[\dF]|(?:for |of )?(?i:epoch|fold|step|round)))\b"
    # Training time 1:02:03, as torchvision's scripts close; `Trainer.fit` stopped: `max_epochs=5` reached.
    r"|(?:^|[\]:|-] |INFO )Training time \d++(?::\d\d:\d\d| days?,)|`Trainer\.fit` stopped: `max_"
    r"|(?:^|[\]:|-] )Training time: [\d.]++ (?:seconds|minutes|hours)\W*+$"
    # Total training time: 81.2 s; ==== Final Evaluation ====, or FINAL BEST RESULT: but not `Final lr: 0.1`
    r"|(?:^|[\]:|-] )[\W_]{0,20}(?:Total training time|F(?i:inal (?:best |test )?(?:results?|evaluation))\b)"
    r"|(?:^|[\]:|-] )(?:All [Dd]one\W*+$|(?:Run|Experiment|Training) took \d)"  # All done!, Run took 0:20:16
    r"|训练(?:完成|结束)|停止训练"  # training complete, training ended, stopping the training
    # Epoch 23: early stopping, or Early stopping triggered; but not `Early stopping counter: 2 of 5`
    r"|(?:^|[\]:|.,!-] )[\W_]{0,20}(?i:early stop(?:ping|ped)?|stopping early)"
    r"(?: triggered| at epoch \d| after \d++ epochs\W*+$|[.! ]*+$)"
)
# Epoch 3/10, Epoch: [3 | 200], epoch 3 of 10; but not the batches in `Epoch: [3][10/391]`
_OF = rb"s?[ :=#(\[]{0,6}\d{1,9}(?: {0,3}/ {0,3}| of | \| (?=\d+\]))(\d{1,9}+)(?!\.\d)"
_TOTALS = {
    "planned_epochs": re.compile(rb"epoch" + _OF),
    "planned_steps": re.compile(rb"(?:step|iter|iteration)" + _OF),
}
_TAIL_BYTES = 256 * 1024


class EndingFinder:
    """Follows a log block by block, and finds each line that looks fatal and each sign that it was not."""

    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._errors: list[Event] = []  # the first and the latest since the program last showed life
        self._counters: set[str] = set()  # the steps or epochs that were named since the latest error
        self._is_in_traceback = False
        self._is_traceback_harmless = False
        self._watch_until = 0  # a line number

    def feed(self, block: bytes, first_line: int) -> list[Event]:
        events = []
        for line, raw in self._lines_to_read(block, first_line):
            if event := self._read(_last_drawing(raw), line):
                events.append(event)
        return events

    def would_ignore(self, lines: bytes, first_line: int) -> bool:
        """Return whether a block made of these lines, however often each, need not be fed."""
        return first_line > self._watch_until and not _lines_with_clues(lines)

    def _lines_to_read(self, block: bytes, first_line: int) -> Iterator[tuple[int, bytes]]:
        """Yield the lines that hold a clue, and every line while a traceback or an error is open."""
        clues = iter(_lines_with_clues(block))
        at, line = 0, first_line
        while at < len(block):
            if line > self._watch_until:
                start = next((start for start in clues if start >= at), None)
                if start is None:
                    return
                at, line = start, line + block.count(b"\n", at, start)
            end = _line_end(block, at)
            yield line, block[at:end]
            at, line = end + 1, line + 1

    def _read(self, text: str, line: int) -> Event | None:
        if line > self._watch_until:
            self._is_in_traceback = self._is_traceback_harmless = False
        body = _PREFIX.sub("", text, count=1)
        if text.endswith(_TRACEBACK):
            self._is_in_traceback = True
            self._is_traceback_harmless |= bool(_HARMLESS.search(text))
        elif _IGNORED.search(body):
            self._is_traceback_harmless = True
        elif self._is_in_traceback and body[:1] in ("", " "):
            self._is_traceback_harmless |= body.endswith("in _run_finalizers")
        elif self._is_in_traceback and (raised := _RAISED.fullmatch(body)):
            is_harmless = self._is_traceback_harmless or body in ("SystemExit: 0", "SystemExit")
            self._is_in_traceback = self._is_traceback_harmless = False
            return (
                None if is_harmless else self._error(text, line, _known_cause(text) or ("failed", raised[1]))
            )
        elif may_be_ending(text.encode()) and (cause := _cause(text)):
            self._is_in_traceback &= not _EXCEPTION.search(text)
            return None if self._is_traceback_harmless else self._error(text, line, cause)
        else:
            return self._sign_of_life(text, line)
        self._watch_until = line + _WATCHED_LINES
        return None

    def _error(self, text: str, line: int, cause: tuple[Status, str]) -> Event:
        error = Event("end", self._file.source(line), text.strip()[:_MAX_TEXT], *cause)
        self._errors = [*self._errors[:1], error]
        self._counters.clear()
        self._watch_until = line + _WATCHED_LINES
        return error

    def _sign_of_life(self, text: str, line: int) -> Event | None:
        """Return an event if a line shows that the errors above it were not the end."""
        if not self._is_in_traceback:
            self._is_traceback_harmless = False
        if self._errors and not _AFTERMATH.search(text) and (counter := _COUNTER.search(text)):
            self._counters.add(counter[1])
            self._is_in_traceback = False
        # A job script says "Training finished" after a crash too.
        is_closing = bool(_CLOSING.search(text) and (self._counters or not self._errors))
        # An exception that was handled is no cause, unless it is one that explains the next.
        causes = {(error.status, error.cause) for error in self._errors}
        is_handled = _CHAINED.search(text) and [status for status, _ in causes] == ["failed"]
        # A program that is told to stop may log a few more steps.
        is_stopping = any(error.status == "interrupted" for error in self._errors)
        if not (is_closing or is_handled or (len(self._counters) > 1 and not is_stopping)):
            return None
        self._errors, self._watch_until = [], line
        self._counters.clear()
        status: Status | None = "completed" if is_closing else None
        seconds = seconds_in_line(text) if is_closing else None
        return Event("progress", self._file.source(line), text.strip()[:_MAX_TEXT], status, seconds=seconds)


def find_endings(file: InputFile, block: bytes, first_line: int) -> list[Event]:
    """Return the events of a piece of text that stands alone."""
    return EndingFinder(file).feed(block, first_line)


def planned_length(block: bytes) -> dict[str, int]:
    """Return as facts the totals in the last "Epoch 3/10" and "step 20/5000" of a piece of text."""
    facts, tail = {}, block[-_TAIL_BYTES:].lower()
    for name, pattern in _TOTALS.items():
        if totals := pattern.findall(tail):
            facts[name] = int(totals[-1])
    return facts


def may_be_ending(line: bytes) -> bool:
    return any(clue in line for clue in _ERROR_CLUES)


def ending_in(file: InputFile, raw: bytes, line: int) -> Event | None:
    """Return the ending that one line reports by itself, if any."""
    text = _last_drawing(raw)
    cause = _cause(text)
    return Event("end", file.source(line), text.strip()[:_MAX_TEXT], *cause) if cause else None


def _cause(text: str) -> tuple[Status, str] | None:
    if _HARMLESS.search(text) or _QUOTED_CODE.search(text):
        return None
    if known := _known_cause(text):
        return known
    if (exception := _EXCEPTION.search(text)) and not _A_RESULT.search(text):
        return "failed", exception[1]
    if _LAUNCHER_ERROR.search(text):
        return "failed", LAUNCHER_CAUSE
    return ("failed", "Error") if _PLAIN_ERROR.search(text) else None


def _known_cause(text: str) -> tuple[Status, str] | None:
    return next(((status, cause) for pattern, status, cause in _CAUSES if pattern.search(text)), None)


def _last_drawing(raw: bytes) -> str:
    """Return a line as a terminal left it. A progress bar redraws itself after CR, and an error follows."""
    return raw.rstrip().rpartition(b"\r")[2][:4000].decode(errors="replace")


def _lines_with_clues(block: bytes) -> list[int]:
    """Return where each line begins that may tell of an ending."""
    starts: set[int] = set()
    for clue in _CLUES:
        at = block.find(clue)
        while at >= 0:
            starts.add(block.rfind(b"\n", 0, at) + 1)
            at = block.find(clue, _line_end(block, at))
    return sorted(starts)


def _line_end(block: bytes, at: int) -> int:
    end = block.find(b"\n", at)
    return len(block) if end < 0 else end
