"""Tiny exams in the official layouts."""

import csv
import gzip
import json
import zipfile

from selgap.data.exams import ARC_FILE, ARC_SPLITS

import miniatures as mini
from tiny_models import gemma, questions

ARC_COUNTS = {"train": 34, "validation": 8, "test": 12}
GEMMAS = ("gemma3_4b", "gemma3_12b", "gemma3_4b_pt", "gemma3_12b_pt")
SUBJECTS = ("global_facts", "virology")


def arc_rows(split):
    for row, question in enumerate(questions(ARC_COUNTS[split], split)):
        labels = "12345" if row % 4 == 1 else "ABCDE"
        choices = [{"text": text, "label": labels[at]} for at, text in enumerate(question.options)]
        asked = {"stem": question.text, "choices": choices}
        yield {"id": question.id, "question": asked, "answerKey": labels[question.answer]}


def arc(folder):
    for split, official in ARC_SPLITS.items():
        lines = "".join(json.dumps(row) + "\n" for row in arc_rows(split))
        mini.put(folder / ARC_FILE.format(official), lines.encode())


def arc_mirror(folder):
    def reshaped(row):
        choices = {key: [c[key] for c in row["question"]["choices"]] for key in ("text", "label")}
        return row | {"question": row["question"]["stem"], "choices": choices}

    return [mini.shard(folder, split, list(map(reshaped, arc_rows(split)))) for split in ARC_SPLITS]


def mmlu(folder):
    for part, count in {"dev": 5, "val": 6, "test": 12, "auxiliary_train": 12}.items():
        for subject in SUBJECTS:
            name = subject if part == "auxiliary_train" else f"{subject}_{part}"
            mini.put(path := folder / f"data/{part}/{name}.csv", b"")
            with path.open("w", newline="") as file:
                csv.writer(file).writerows(
                    [q.text, *q.options[:3], "None", "ABCD"[q.answer]]
                    for q in questions(count, part, subject)
                )


def mmlu_redux(folder):
    rows = [f"{s},{row},{'ok' if row % 3 else 'expert'}" for s in SUBJECTS for row in range(10)]
    text = "\n".join(["subject,test_row,error_type", *rows])
    mini.put(folder / "mmlu_redux_annotations.csv.gz", gzip.compress(text.encode()))


def serve_all(server, scratch):
    """Settings that put the paper's language study on loopback and on tiny models."""
    for build in (arc, mmlu, mmlu_redux):
        build(scratch / build.__name__)
    with zipfile.ZipFile(server.folder / "arc.zip", "w") as archive:
        for path in (scratch / "arc").rglob("*.jsonl"):
            archive.write(path, path.relative_to(scratch / "arc"))
    mini.archive(scratch / "mmlu", server.folder / "data.tar")
    redux = "mmlu_redux_annotations.csv.gz"
    (scratch / "mmlu_redux" / redux).rename(server.folder / redux)

    asked = [{"question": q.text, "answer": [q.options[0]]} for q in questions(24)]
    (nq_open := server.folder / "NQ-open.dev.jsonl").write_text("\n".join(map(json.dumps, asked)))

    def origins(name, unpack="unpack"):
        downloads = {f"{server.url}/{name}": mini.checksum(server.folder / name)}
        return {"origins": [{"downloads": downloads, "unpack": f"selgap.data.archives:{unpack}"}]}

    return {
        "sources": {
            "arc": origins("arc.zip", "unpack_arc"),
            "mmlu": origins("data.tar"),
            "mmlu_redux": origins(redux),
            "nq_open": origins(nq_open.name) | {"files": {nq_open.name: mini.checksum(nq_open)}},
        },
        "questions": {
            "arc": {"options": {"counts": ARC_COUNTS}, "shards": 1},
            "mmlu": {"train_rows": 16, "shards": 2},
            "nq_open": {
                "validation_rows": 4,
                "shards": 1,
                "generation": {"samples": 2, "max_tokens": 3},
            },
        },
        "language_models": {
            name: {"weights": {"huggingface": None, "path": str(gemma(scratch / name, seed))}}
            for seed, name in enumerate(GEMMAS)
        },
    }
