"""The one place that loads a network, tokenizes for it and fills its batches."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from copy import deepcopy
from inspect import signature
from pathlib import Path
from shutil import copymode
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from unfool.errors import UnfoolError
from unfool.models.engine.packed_encoder import PackedEncoder, can_pack
from unfool.models.engine.packing import Tokens, packed_batches
from unfool.models.engine.precision import (
    default_device,
    float_precision,
    limit_kernel_caches,
    supports_int8,
    with_fast_layers,
    working_type,
)
from unfool.models.engine.samples import SAMPLE_TEXTS
from unfool.text.spans import Input, editable_field, premise_of

_DEFAULT_WINDOW = 512


def fill_batches(lengths: Sequence[int], cap: int, slack: float = 1.25) -> Iterator[list[int]]:
    """Indices sorted by length, in batches of at most `cap` tokens once padded.

    No text is padded to much more than `slack` times its length.
    """
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and ((len(batch) + 1) * lengths[index] > cap or lengths[index] > slack * lengths[batch[0]] + 2):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


class Network:
    """A transformers model with its tokenizer. The model stays on the device where it is."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        limit_kernel_caches()
        self.model, self.tokenizer = model.eval(), tokenizer
        self.device: torch.device = model.device
        # On a processor, small batches stay in the cache; a GPU needs large ones to be busy.
        self.token_cap = 1024 if self.device.type == "cpu" else 32_768
        self._packed: dict[str, PackedEncoder] = {}
        reserved = getattr(getattr(model.base_model, "embeddings", None), "padding_idx", -1) + 1
        positions = getattr(model.config, "max_position_embeddings", _DEFAULT_WINDOW) - reserved
        self.window: int = min(tokenizer.model_max_length, positions if positions > 0 else _DEFAULT_WINDOW)

    @classmethod
    def load(cls, name: str | Path, auto_class: str, trained: bool = True, **options: Any) -> "Network":
        """Load from the Hub or a folder. Unless `trained`, missing weights start at random."""
        verbosity = transformers.logging.get_verbosity()
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            model, report = getattr(transformers, auto_class).from_pretrained(
                name, use_safetensors=True, trust_remote_code=False, output_loading_info=True, **options
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except Exception as error:  # the Hub client, transformers and safetensors share no error class
            raise UnfoolError(
                f"Cannot load the model {str(name)!r}: {str(error).strip().splitlines()[0]}\n"
                "Give a Hub name such as owner/model, a folder with safetensors weights, or file.py:function. "
                f"To work offline, first run: hf download {name}"
            ) from error
        finally:
            transformers.logging.set_verbosity(verbosity)
        if trained and report["missing_keys"]:
            raise UnfoolError(
                f"{str(name)!r} has no trained weights for {min(report['missing_keys'])}, so its answers would be "
                "random. Choose a model fine-tuned for the task, or make one with `unfool train classifier`."
            )
        return cls(model.to(default_device()), tokenizer)

    @classmethod
    def load_to_train(cls, name: str, auto_class: str, seed: int, **options: Any) -> "Network":
        """A head that is missing, or of another size, starts at random from the seed."""
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            return cls.load(name, auto_class, trained=False, ignore_mismatched_sizes=True, **options)

    def in_full_precision(self) -> Any:
        """The model's own forward pass and number type, on the fastest matrix product for them."""
        faster = self.model.dtype == torch.float32 and supports_int8(self.device)
        return with_fast_layers(self.model, "fp32") if faster else self.model

    @classmethod
    def load_fast(cls, name: str, auto_class: str) -> "Network":
        """For networks that only propose edits: in bf16 where the hardware has it."""
        precision = float_precision(default_device())
        network = cls.load(name, auto_class, dtype=working_type(precision))
        return cls(with_fast_layers(network.model, precision), network.tokenizer)

    def watch_linear_layers(self) -> tuple[list[Any], dict[Any, Tensor]]:
        """The model's output for each sample text, and the rows that each linear layer received."""
        seen: dict[Any, list[Tensor]] = {m: [] for m in self.model.modules() if type(m) is torch.nn.Linear}
        with ExitStack() as hooks, torch.inference_mode():
            for layer, rows in seen.items():
                hooks.enter_context(
                    layer.register_forward_pre_hook(lambda _, given, rows=rows: rows.append(given[0].flatten(0, -2)))
                )
            outputs = [self.model(**self.pad([text])) for text in self.tokenize(SAMPLE_TEXTS)]
        return outputs, {layer: torch.cat(rows) for layer, rows in seen.items() if rows}

    def copy(self) -> "Network":
        """A twin to train, which leaves this one and the fast copies made of it as they are."""
        return Network(deepcopy(self.model), self.tokenizer)

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        taken = signature(self.model.forward).parameters  # transformers 4 would hand DistilBERT token types, and fail
        names = [name for name in self.tokenizer.model_input_names if name in taken]
        self.tokenizer.init_kwargs["model_input_names"] = self.tokenizer.model_input_names = names
        self.tokenizer.save_pretrained(folder)
        for weights in folder.glob("*.safetensors"):  # written for their owner alone, whatever the umask
            copymode(folder / "config.json", weights)

    def tokenize(self, inputs: Sequence[Input], max_length: int | None = None) -> list[Tokens]:
        if not inputs:
            return []
        window = min(self.window, max_length or self.window)
        encoded = self.tokenizer(list(inputs), truncation=True, max_length=window, return_attention_mask=False)
        ids = encoded["input_ids"]
        types = encoded.get("token_type_ids") or [[0] * len(row) for row in ids]
        return list(map(Tokens, ids, types))

    def count_too_long(self, inputs: Sequence[Input], max_length: int | None = None) -> int:
        """How many of the inputs `tokenize` cuts short."""
        window = min(self.window, max_length or self.window)
        suspects = [item for item in inputs if len("".join(item).encode()) > window // 2]
        encoded = self.tokenizer(suspects, truncation=True, max_length=window + 1)["input_ids"] if suspects else []
        return sum(len(ids) > window for ids in encoded)

    def offsets(self, item: Input) -> list[tuple[int, int, int]]:
        """(position, start, end) of each token that the model sees of the editable field."""
        encoded = self.tokenizer([item], truncation=True, max_length=self.window, return_offsets_mapping=True)
        field = 0 if premise_of(item) is None else 1
        places = zip(encoded.sequence_ids(0), encoded["offset_mapping"][0], strict=True)
        return [(position, start, end) for position, (owner, (start, end)) in enumerate(places) if owner == field]

    def visible_length(self, item: Input) -> int:
        """How many characters of the editable field fit in the window."""
        if not self.tokenizer.is_fast or len(self.tokenize([item])[0].ids) < self.window:
            return len(editable_field(item))
        return max((end for _, _, end in self.offsets(item)), default=0)

    @property
    def _padding_id(self) -> int:
        return getattr(self.model.config, "pad_token_id", None) or 0

    def pad(self, texts: Sequence[Tokens]) -> dict[str, Tensor]:
        longest = max(1, *(len(text.ids) for text in texts))

        def column(rows: Iterator[list[int]], filler: int) -> Tensor:
            return torch.tensor([row + [filler] * (longest - len(row)) for row in rows], device=self.device)

        columns = {
            "input_ids": column((text.ids for text in texts), self._padding_id),
            "attention_mask": column(([1] * len(text.ids) for text in texts), 0),
        }
        if "token_type_ids" in self.tokenizer.model_input_names:
            columns["token_type_ids"] = column((text.types for text in texts), 0)
        return columns

    def map_states(self, texts: Sequence[Tokens], step: Callable[[Tensor], Any], precision: str) -> list[Any]:
        """Call `step` with each text's last hidden states; return its answers in input order."""
        if not can_pack(self.model):

            def padded(batch: dict[str, Tensor], indices: list[int]) -> list[Any]:
                states = self.model.base_model(**batch).last_hidden_state.float()
                return [step(rows[: len(texts[index].ids)]) for rows, index in zip(states, indices, strict=True)]

            return self.map(texts, padded)
        if precision not in self._packed:
            samples = self.watch_linear_layers()[1] if precision == "int8" else None
            self._packed[precision] = PackedEncoder(self.model, precision, samples)
        answers: dict[int, Any] = {}
        with torch.inference_mode():
            for indices, batch in packed_batches(texts, self.token_cap, self.device):
                states = self._packed[precision].states(batch).split([len(texts[index].ids) for index in indices])
                answers.update(zip(indices, map(step, states), strict=True))
        return [answers[index] for index in range(len(texts))]

    def map(self, texts: Sequence[Tokens], step: Callable[[dict[str, Tensor], list[int]], Any]) -> list[Any]:
        """Call `step` with each padded batch and its indices; return its answers in input order."""
        answers: list[Any] = [None] * len(texts)
        with torch.inference_mode():
            for indices in fill_batches([len(text.ids) for text in texts], self.token_cap):
                batch = self.pad([texts[index] for index in indices])
                for index, answer in zip(indices, step(batch, indices), strict=True):
                    answers[index] = answer
        return answers


def to_numpy(values: Tensor) -> np.ndarray:
    return values.detach().float().cpu().numpy()


def two_sided(logits: Tensor) -> Tensor:
    """A lone logit is a sigmoid's, and stands for two classes."""
    return torch.nn.functional.pad(logits, (1, 0)) if logits.shape[1] == 1 else logits
