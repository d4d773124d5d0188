"""Questions as tokens, and the token of each option's letter as it stands after them."""

from collections.abc import Sequence
from pathlib import Path
from string import ascii_uppercase

from transformers import AutoConfig, AutoTokenizer

from selgap.data.questions import Question

_CUE = "Answer:"
_UNSET = 10**9  # a tokenizer without a limit reports a huge one


def prompt(question: Question, shots: Sequence[Question] = ()) -> str:
    """The usual MMLU prompt, with those of the `shots` that share the question's subject."""
    own = [shot for shot in shots if shot.subject == question.subject]
    if shots and not own:
        raise ValueError(f"No shot has the subject of the question {question.id}. Add some.")
    about = f" about {question.subject}" if question.subject else ""
    solved = [f"{_lettered(shot)} {ascii_uppercase[shot.answer]}" for shot in own]
    head = f"The following are multiple choice questions (with answers){about}."
    return "\n\n".join([head, *solved, _lettered(question)])


def _lettered(question: Question) -> str:
    options = [f"{ascii_uppercase[number]}. {text}" for number, text in enumerate(question.options)]
    return "\n".join([question.text.strip(), *options, _CUE])


class Prompter:
    def __init__(self, weights: Path, chat: bool = False, context: int | None = None) -> None:
        self.tokenizer, self.chat = AutoTokenizer.from_pretrained(weights), chat
        settings = AutoConfig.from_pretrained(weights)
        self.encoder_decoder = settings.is_encoder_decoder
        if chat and not self.tokenizer.chat_template:
            raise ValueError("`chat` is set, but the model has no chat template. Unset it.")
        stated = [
            getattr(settings.get_text_config(), "max_position_embeddings", None),
            getattr(settings, "n_positions", None),
            self.tokenizer.model_max_length,
        ]
        self.context = context or next((limit for limit in stated if limit), _UNSET)
        if self.context >= _UNSET:
            raise ValueError("The model does not state its context length. Set its `context`.")
        bos = self.tokenizer.bos_token_id
        self._start = [bos] if self.tokenizer.encode("a")[0] == bos else []

    def fits(self, question: Question, shots: Sequence[Question]) -> bool:
        return len(self._encode(self._text(question, shots))) <= self.context

    def tokens(self, question: Question, shots: Sequence[Question] = ()) -> list[int]:
        tokens = self._encode(self._text(question, shots))
        if len(tokens) > self.context:
            raise ValueError(
                f"The prompt of the question {question.id} has {len(tokens)} tokens, and the model "
                f"takes {self.context}. Use fewer `shots`, or list the model under the questions' "
                "`leave_out_overlong_for`."
            )
        return tokens

    def letters(self, count: int) -> list[int]:
        """The first token of each of the first `count` letters."""
        text = self._text(Question("", "?", ["a", "b"], 0), ())
        before = [] if self.encoder_decoder else self._encode(text)
        found = []
        for letter in ascii_uppercase[:count]:
            if self.encoder_decoder:
                after = self.tokenizer(text_target=letter, add_special_tokens=False)["input_ids"]
            else:
                after = self._encode(f"{text} {letter}")
            if after[: len(before)] != before or len(after) == len(before):
                raise ValueError(f"The tokenizer merges `{letter}` into the end of the prompt.")
            found.append(after[len(before)])
        if len(set(found)) < count:
            raise ValueError(
                "Some option letters share their first token under this tokenizer, so one token "
                "cannot tell them apart. Use another model."
            )
        return found

    def _text(self, question: Question, shots: Sequence[Question]) -> str:
        text = prompt(question, shots)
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
