"""Tiny random language models, and tiny exams in the official layouts."""

import csv
import gzip
import json
import zipfile

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from selgap.data.exams import ARC_FILE, ARC_SPLITS
from selgap.data.questions import Question
from selgap.language.prompts import prompt

import miniatures as mini

WINDOW = 16
TEMPLATE = (
    "{{ bos_token }}{% for message in messages %}<start_of_turn>{{ message.role }}\n"
    "{{ message.content }}<end_of_turn>\n{% endfor %}<start_of_turn>model{{ '\\n' }}"
)
ARC_COUNTS = {"train": 34, "validation": 8, "test": 12}
SUBJECTS = ("global_facts", "virology")


def questions(count, tag="test", subject="sums"):
    return [
        Question(
            f"{tag}{row}",
            f"Which {tag} {subject} {'very ' * (row % 5)}number is {row}?",
            [str(row + 10 * option) for option in range(3 + row % 3)],
            row % 3,
            subject,
        )
        for row in range(count)
    ]


def tokenizer(merges=True):
    core = Tokenizer(models.BPE())
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(False), decoders.ByteLevel()
    special = ["<pad>", "<eos>", "<bos>", "<start_of_turn>", "<end_of_turn>"]
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=400 if merges else 0, special_tokens=special, initial_alphabet=alphabet
    )
    core.train_from_iterator([prompt(q) + " A B C D E" for q in questions(9)], trainer)
    core.post_processor = processors.TemplateProcessing("<bos> $A", None, [("<bos>", 2)])
    named = {"pad_token": "<pad>", "eos_token": "<eos>", "bos_token": "<bos>"}
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, chat_template=TEMPLATE, **named
    )


def gemma(folder, seed=0):
    """Gemma 3's multimodal class, with a sliding window far shorter than any prompt."""
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 2}
    text = {
        **sizes,
        "vocab_size": 410,
        "num_hidden_layers": 2,
        "layer_types": ["sliding_attention", "full_attention"],
        "sliding_window": WINDOW,
        "num_key_value_heads": 1,
        "head_dim": 16,
        "max_position_embeddings": 4096,
        "initializer_range": 0.2,
    }
    vision = {**sizes, "num_hidden_layers": 1, "image_size": 28, "patch_size": 14}
    images = {"boi_token_index": 407, "eoi_token_index": 408, "image_token_index": 409}
    settings = transformers.Gemma3Config(
        text_config=text, vision_config=vision, mm_tokens_per_image=4, **images
    )
    torch.manual_seed(seed)
    transformers.Gemma3ForConditionalGeneration(settings).save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return folder


def t5(folder):
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 24, "num_layers": 1, "num_heads": 2}
    settings = transformers.T5Config(
        vocab_size=410, decoder_start_token_id=0, n_positions=512, **sizes
    )
    torch.manual_seed(0)
    transformers.T5ForConditionalGeneration(settings).save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return folder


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

    def origins(name, unpack="unpack"):
        downloads = {f"{server.url}/{name}": mini.checksum(server.folder / name)}
        return {"origins": [{"downloads": downloads, "unpack": f"selgap.data.archives:{unpack}"}]}

    return {
        "sources": {
            "arc": origins("arc.zip", "unpack_arc"),
            "mmlu": origins("data.tar"),
            "mmlu_redux": origins(redux),
        },
        "questions": {
            "arc": {"options": {"counts": ARC_COUNTS}, "shards": 1},
            "mmlu": {"train_rows": 16, "shards": 2},
        },
        "language_models": {
            name: {"weights": {"huggingface": None, "path": str(gemma(scratch / name, seed))}}
            for seed, name in enumerate(("gemma3_4b", "gemma3_12b"))
        },
    }
