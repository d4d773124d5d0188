"""The jobs behind a language model's predictions: questions, adapters, shards and their union."""

from typing import Any

from selgap.study.config import Loaded
from selgap.study.job import Job, numbered
from selgap.study.runs import Runs

# Under the default objective, a language model is used as it was published.
PRETRAINED = "cross_entropy"


class LanguageRuns:
    def __init__(self, runs: Runs) -> None:
        self.runs, self.config = runs, runs.config

    def prepare(self, dataset: str) -> Job:
        spec = self.config.questions[dataset]
        readers = [name for name in spec.leave_out_overlong_for if name not in self.config.exclude]
        settings = spec.model_dump(include={"loader", "options", "shots"}) | {
            "sizes": {s: getattr(spec, f"{s}_rows") for s in ("train", "validation", "test")},
            "readers": [self._prompting(name) for name in readers],
        }
        inputs = numbered("weights", [self._weights(name) for name in readers])
        source = self.runs.download(spec.source)
        return self.runs.add(
            "prepare_questions", dataset, settings, [spec.loader], None, source=source, **inputs
        )

    def train(self, dataset: str, model: str, objective: str, seed: int) -> Job:
        if objective == PRETRAINED:
            return self._weights(model)
        spec = self.config.objectives[objective]
        settings = spec.model_dump(include={"definition", "options"}) | {"seed": seed}
        return self.runs.add(
            "fine_tune",
            f"{dataset}-{model}-{objective}-seed{seed}",
            settings | self._model(model),
            [spec.definition],
            {
                "checkpoint_seconds": self.config.checkpoint_seconds,
                "dataset": dataset,
                "model": model,
            },
            questions=self.prepare(dataset),
            weights=self._weights(model),
        )

    def predict(self, dataset: str, model: str, run: Job, split: str) -> Job:
        adapter = run if run.stage == "fine_tune" else None
        name = f"{run.name if adapter else f'{dataset}-{model}'}-{split}"
        count = self.config.questions[dataset].shards if split == "test" else 1
        inputs = {"questions": self.prepare(dataset), "weights": self._weights(model)}
        shards = [
            self.runs.add(
                "extract",
                f"{name}-{shard + 1}of{count}",
                {"split": split, "shard": shard, "shards": count} | self._model(model),
                adapter=adapter,
                hints={"dataset": dataset, "model": model},
                definitions=(),
                **inputs,
            )
            for shard in range(count)
        ]
        return self.runs.add(
            "gather", name, {"split": split}, (), None, **numbered("shard", shards)
        )

    def judges(self, annotation: Loaded, model: str) -> list[str]:
        """A model never ranks the questions that it is then judged on."""
        barred = {model, *self.config.exclude}
        return [judge for judge in getattr(annotation, "judges", []) if judge not in barred]

    def annotate(self, dataset: str, model: str, name: str) -> Job:
        spec = self.config.annotations[name]
        judges = [
            self.predict(dataset, j, self._weights(j), "test") for j in self.judges(spec, model)
        ]
        return self.runs.add(
            "select_questions",
            f"{dataset}-{name}",
            spec.model_dump(include={"loader", "options"}),
            [spec.loader],
            None,
            source=self.runs.download(spec.source),
            questions=self.prepare(dataset),
            **numbered("judge", judges),
        )

    def _weights(self, model: str) -> Job:
        job = self.runs.weights(model, self.config.language_models[model].weights)
        assert job is not None
        return job

    def _prompting(self, model: str) -> dict[str, Any]:
        return self.config.language_models[model].model_dump(include={"chat", "context"})

    def _model(self, model: str) -> dict[str, Any]:
        return {
            "prompting": self._prompting(model),
            "batch_tokens": self.config.language_models[model].batch_tokens,
            "device": self.runs.device,
        }
