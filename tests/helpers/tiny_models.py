"""Tiny random language models, and questions for them."""

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from selgap.data.questions import Question
from selgap.language.prompts import prompt

WINDOW = 16
TEMPLATE = (
    "{{ bos_token }}{% for message in messages %}<start_of_turn>{{ message.role }}\n"
    "{{ message.content }}<end_of_turn>\n{% endfor %}<start_of_turn>model{{ '\\n' }}"
)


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
