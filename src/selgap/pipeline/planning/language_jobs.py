"""The jobs behind a language model's predictions: questions, adapters, shards and their union."""

from selgap.pipeline.config.schema import LoadedConfig
from selgap.pipeline.planning.graph import Graph
from selgap.pipeline.planning.settings import (
    Extract,
    FineTune,
    Gather,
    PrepareQuestions,
    SelectQuestions,
)
from selgap.pipeline.store.job import AnyJob, Hints, Job, numbered
from selgap.runtime.records import Generation, Prompting

# Under the default objective, a language model is used as it was published.
PRETRAINED = "cross_entropy"


class LanguageJobs:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.config = graph, graph.config
        self._most = graph.pilot.questions if graph.pilot else None

    def prepare(self, dataset: str) -> Job[PrepareQuestions]:
        spec = self.config.questions[dataset]
        readers = [name for name in spec.leave_out_overlong_for if name not in self.config.exclude]
        settings = PrepareQuestions(
            spec.loader,
            self.graph.options(spec.loader, spec.options),
            spec.shots,
            {"train": spec.train_rows, "validation": spec.validation_rows, "test": spec.test_rows},
            [self._prompting(name) for name in readers],
        )
        weights = numbered("weights", [self._weights(name) for name in readers])
        source = self.graph.download(spec.source)
        return self.graph.add(dataset, settings, [spec.loader], source=source, **weights)

    def train(self, dataset: str, model: str, objective: str, seed: int) -> AnyJob:
        if objective == PRETRAINED:
            return self._weights(model)
        spec = self.config.objectives[objective]
        options = self.graph.options(spec.definition, spec.options)
        batch_tokens = self.config.language_models[model].batch_tokens
        prompting, device = self._prompting(model), self.graph.device
        return self.graph.add(
            f"{dataset}-{model}-{objective}{'_pilot' if self._most else ''}-seed{seed}",
            FineTune(spec.definition, options, seed, prompting, batch_tokens, device, self._most),
            [spec.definition],
            Hints(dataset, model, checkpoint_seconds=self.config.checkpoint_seconds),
            questions=self.prepare(dataset),
            weights=self._weights(model),
        )

    def predict(self, dataset: str, model: str, run: AnyJob, split: str) -> Job[Gather]:
        adapter = run if isinstance(run.settings, FineTune) else None
        name = f"{run.name if adapter else f'{dataset}-{model}'}-{split}"
        name += "-pilot" if self._most and not adapter else ""
        count = self.config.questions[dataset].shards if split == "test" and not self._most else 1
        batch_tokens = self.config.language_models[model].batch_tokens
        prompting, device = self._prompting(model), self.graph.device
        inputs = {"questions": self.prepare(dataset), "weights": self._weights(model)}
        generation = None
        if spec := self.config.questions[dataset].generation:
            generation = Generation(**spec.model_dump(exclude={"equivalence_model"}))
            if spec.equivalence_model:
                inputs["equivalence"] = self._weights(spec.equivalence_model)
        shards = [
            self.graph.add(
                f"{name}-{shard + 1}of{count}",
                Extract(
                    split, shard, count, prompting, batch_tokens, device, generation, self._most
                ),
                [generation.equivalence] if generation else (),
                Hints(dataset, model),
                adapter=adapter,
                **inputs,
            )
            for shard in range(count)
        ]
        return self.graph.add(name, Gather(split), **numbered("shard", shards))

    def judges(self, annotation: LoadedConfig, model: str) -> list[str]:
        """A model never ranks the questions that it is then judged on."""
        barred = {model, *self.config.exclude}
        return [judge for judge in getattr(annotation, "judges", []) if judge not in barred]

    def annotate(self, dataset: str, model: str, name: str) -> Job[SelectQuestions]:
        spec = self.config.annotations[name]
        judges = [
            self.predict(dataset, j, self._weights(j), "test") for j in self.judges(spec, model)
        ]
        return self.graph.add(
            f"{dataset}-{name}",
            SelectQuestions(spec.loader, self.graph.options(spec.loader, spec.options)),
            [spec.loader],
            source=self.graph.download(spec.source),
            questions=self.prepare(dataset),
            **numbered("judge", judges),
        )

    def _weights(self, model: str) -> AnyJob:
        return self.graph.weights(model, self.config.language_models[model].weights)

    def _prompting(self, model: str) -> Prompting:
        spec = self.config.language_models[model]
        return Prompting(spec.chat, spec.context)
