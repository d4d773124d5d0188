"""Questions as tokens, and the token of each option's letter as it stands after them."""

import time
from collections.abc import Sequence
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from transformers import AutoConfig, AutoTokenizer

from selgap.data.questions import OpenQuestion, Question
from selgap.errors import InputError

_CUE = "Answer:"
_CHECK_TOKENS = 64  # left free for a short answer, and for asking whether it is right
_UNSET = 10**9  # a tokenizer without a limit reports a huge one


def prompt(question: Question, shots: Sequence[Question] = ()) -> str:
    """The usual MMLU prompt, with those of the `shots` that share the question's subject."""
    own = [shot for shot in shots if shot.subject == question.subject]
    if shots and not own:
        raise InputError(f"No shot has the subject of the question {question.id}. Add some.")
    about = f" about {question.subject}" if question.subject else ""
    solved = [f"{_lettered(shot)} {ascii_uppercase[shot.answer]}" for shot in own]
    head = f"The following are multiple choice questions (with answers){about}."
    return "\n\n".join([head, *solved, _lettered(question)])


def _lettered(question: Question) -> str:
    options = [f"{ascii_uppercase[number]}. {text}" for number, text in enumerate(question.options)]
    return "\n".join([question.text.strip(), *options, _CUE])


def open_prompt(question: OpenQuestion, shots: Sequence[OpenQuestion] = ()) -> str:
    solved = [f"{_asked(shot)}\n{_CUE} {shot.references[0]}" for shot in shots]
    head = "Answer the question in as few words as possible."
    return "\n\n".join([head, *solved, f"{_asked(question)}\n{_CUE}"])


def _asked(question: OpenQuestion) -> str:
    context = f"Context: {question.context.strip()}\n" if question.context else ""
    return f"{context}Question: {question.text.strip()}"


class Prompter:
    def __init__(self, weights: Path, chat: bool = False, context: int | None = None) -> None:
        self.tokenizer, self.chat = AutoTokenizer.from_pretrained(weights), chat
        settings = AutoConfig.from_pretrained(weights)
        self.seconds = 0.0  # spent on making prompts, while the model waits
        self.encoder_decoder = settings.is_encoder_decoder
        if chat and not self.tokenizer.chat_template:
            raise InputError("`chat` is set, but the model has no chat template. Unset it.")
        stated = [
            getattr(settings.get_text_config(), "max_position_embeddings", None),
            getattr(settings, "n_positions", None),
            self.tokenizer.model_max_length,
        ]
        self.context = context or next((limit for limit in stated if limit), _UNSET)
        if self.context >= _UNSET:
            raise InputError("The model does not state its context length. Set its `context`.")
        bos = self.tokenizer.bos_token_id
        self._start = [bos] if self.tokenizer.encode("a")[0] == bos else []

    def fits(self, question: Question, shots: Sequence[Question]) -> bool:
        room = _CHECK_TOKENS * isinstance(question, OpenQuestion)
        return len(self._encode(self._text(question, shots))) + room <= self.context

    def tokens(
        self, question: Question | OpenQuestion, shots: Sequence[Any] = (), room: int = 0
    ) -> list[int]:
        """A decoder's context must also have `room` for the answer."""
        started = time.monotonic()
        tokens = self._encode(self._text(question, shots))
        self.seconds += time.monotonic() - started
        if len(tokens) + room * (not self.encoder_decoder) > self.context:
            raise InputError(
                f"The prompt of the question {question.id} has {len(tokens)} tokens, and the model "
                f"takes {self.context}. Use fewer `shots`, or list the model under the questions' "
                "`leave_out_overlong_for`."
            )
        return tokens

    def letters(self, count: int) -> list[int]:
        """The first token of each of the first `count` letters."""
        text = self._text(Question("", "?", ["a", "b"], 0), ())
        before = [] if self.encoder_decoder else self._encode(text)
        firsts = []
        for letter in ascii_uppercase[:count]:
            if self.encoder_decoder:
                after = self.tokenizer(text_target=letter, add_special_tokens=False)["input_ids"]
            else:
                after = self._encode(f"{text} {letter}")
            if after[: len(before)] != before or len(after) == len(before):
                raise InputError(f"The tokenizer merges `{letter}` into the end of the prompt.")
            firsts.append(after[len(before)])
        if len(set(firsts)) < count:
            raise InputError(
                "Some option letters share their first token under this tokenizer, so one token "
                "cannot tell them apart. Use another model."
            )
        return firsts

    def check(self, question: OpenQuestion, answer: str) -> list[int]:
        """A prompt that asks whether this answer is right."""
        asking = "Is the proposed answer right? Say yes or no."
        text = f"{_asked(question)}\nProposed answer: {answer}\n{asking}\n{_CUE}"
        if len(tokens := self._encode(self._as_turn(text))) > self.context:
            raise InputError(
                f"The question {question.id} and its answer exceed the model's {self.context} "
                "tokens. Lower `max_tokens`, or list the model under `leave_out_overlong_for`."
            )
        return tokens

    def yes(self) -> list[int]:
        """The first token of `yes` and of `Yes`, as they stand after the cue."""
        cue = "" if self.encoder_decoder else _CUE
        before, *after = self.tokenizer(
            [cue, f"{cue} yes".strip(), f"{cue} Yes".strip()], add_special_tokens=False
        )["input_ids"]
        return sorted({tokens[len(before)] for tokens in after})

    def stops(self, ends: int | list[int] | None) -> set[int]:
        """The tokens that end an answer: the model's own `ends`, and any with a line break."""
        texts = self.tokenizer.batch_decode([[token] for token in range(len(self.tokenizer))])
        breaks = {token for token, text in enumerate(texts) if "\n" in text}
        own = [self.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])]
        return breaks | {token for token in own if token is not None}

    def text_of(self, tokens: list[int]) -> str:
        return self.tokenizer.decode(tokens, skip_special_tokens=True).partition("\n")[0].strip()

    def _text(self, question: Question | OpenQuestion, shots: Sequence[Any]) -> str:
        if isinstance(question, OpenQuestion):
            return self._as_turn(open_prompt(question, shots))
        return self._as_turn(prompt(question, shots))

    def _as_turn(self, text: str) -> str:
        if not self.chat:
            return text
        # The cue opens the model's own turn, so that the next token is a letter and not prose.
        turn = [{"role": "user", "content": text.removesuffix(_CUE).rstrip()}]
        opened = self.tokenizer.apply_chat_template(
            turn, tokenize=False, add_generation_prompt=True
        )
        return opened + _CUE

    def _encode(self, text: str) -> list[int]:
        if self.encoder_decoder:
            return self.tokenizer.encode(text, add_special_tokens=not self.chat, verbose=False)
        tokens = self.tokenizer.encode(text, add_special_tokens=False, verbose=False)
        return tokens if tokens[:1] == self._start else self._start + tokens
