"""Converts two trained transformers with litert-torch, as float, dynamic-range and int4.

Each becomes FOLDER/NAME_KIND/model.tflite, with its inputs, and with the outputs of LiteRT's
reference kernels. Those misread weights in blocks, so such a model gets the outputs of XNNPACK.
A model that is there already is kept.
"""

import argparse
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import litert_torch
import numpy as np
import torch
import transformers
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from ai_edge_quantizer import quantizer, recipe

Example = tuple[torch.nn.Module, tuple[torch.Tensor, ...]]

SENTENCE = (
    "A plumb line is a weight on a string, which builders have used since antiquity to tell "
    "whether a wall stands upright."
)
TOKENS = 128  # The sentence is padded to this length, so the mask has work to do.
SAMPLE_RATE = 16_000
RECIPES = {
    "f32": None,
    "dynrange": recipe.dynamic_wi8_afp32,
    "int4_dynrange": recipe.dynamic_wi4_afp32,  # A scale for each output channel.
    "int4_blocks_dynrange": recipe.dynamic_wi4b32_afp32,  # A scale for every 32 weights.
}


class LastHiddenState(torch.nn.Module):  # type: ignore[misc]
    """Takes its inputs by position and returns one tensor, as the converter needs."""

    def __init__(self, model: torch.nn.Module, *input_names: str) -> None:
        super().__init__()
        self.model, self.input_names = model, input_names

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.model(**dict(zip(self.input_names, inputs, strict=True))).last_hidden_state


def minilm() -> Example:
    name = "sentence-transformers/all-MiniLM-L6-v2"
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    tokens = tokenizer(SENTENCE, padding="max_length", max_length=TOKENS, return_tensors="pt")
    names = ("input_ids", "attention_mask")
    model = LastHiddenState(transformers.AutoModel.from_pretrained(name), *names)
    return model, tuple(tokens[each].to(torch.int32) for each in names)


def whisper_tiny_encoder() -> Example:
    name = "openai/whisper-tiny"
    seconds = np.arange(30 * SAMPLE_RATE) / SAMPLE_RATE
    rising_tone = np.sin(2 * np.pi * (100 + 60 * seconds) * seconds)
    sound = rising_tone / 2 + np.random.default_rng(0).normal(0, 0.02, seconds.size)
    extractor = transformers.AutoFeatureExtractor.from_pretrained(name)
    features = extractor(sound, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
    encoder = transformers.WhisperModel.from_pretrained(name).encoder
    return LastHiddenState(encoder, "input_features"), (features,)


def run(model: Path, inputs: Sequence[torch.Tensor], kernels: OpResolverType) -> Interpreter:
    interpreter = Interpreter(str(model), experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    by_name = sorted(interpreter.get_input_details(), key=lambda details: details["name"])
    for details, value in zip(by_name, inputs, strict=True):
        interpreter.set_tensor(details["index"], value.numpy())
    interpreter.invoke()
    return interpreter


def store_example(model: Path, inputs: Sequence[torch.Tensor], kind: str) -> None:
    """Quantizing each layer's input amplifies rounding, so a quantized model gets a tolerance too.

    That is twice the distance between two of LiteRT's own sets of kernels.
    """
    kernels = OpResolverType.AUTO if "blocks" in kind else OpResolverType.BUILTIN_REF
    interpreter = run(model, inputs, kernels)
    for k, details in enumerate(interpreter.get_input_details()):
        np.save(model.with_name(f"input_{k}.npy"), interpreter.get_tensor(details["index"]))
    index = interpreter.get_output_details()[0]["index"]
    output = interpreter.get_tensor(index)
    np.save(model.with_name("output_0.npy"), output)
    if RECIPES[kind]:
        other = run(model, inputs, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
        distance = np.abs(other.get_tensor(index) - output).max() / np.abs(output).max()
        model.with_name("tolerance.txt").write_text(f"{max(2e-2, 2 * distance):.2g}\n")


def convert(make: Callable[[], Example], folder: Path) -> None:
    targets = {kind: folder / f"{make.__name__}_{kind}" for kind in RECIPES}
    if all(target.exists() for target in targets.values()):
        return
    module, inputs = make()
    for kind, make_recipe in RECIPES.items():
        if targets[kind].exists():
            continue
        print(f"converting {targets[kind].name}", flush=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            model = Path(scratch, "staged", "model.tflite")
            model.parent.mkdir()
            if make_recipe:
                floats = str(targets["f32"] / model.name)
                quantizer.Quantizer(floats, make_recipe()).quantize().export_model(str(model))
            else:
                litert_torch.convert(module.eval(), inputs).export(str(model))
            store_example(model, inputs, kind)
            model.parent.rename(targets[kind])


if __name__ == "__main__":
    parser = argparse.ArgumentParser("bench/real_models/run", description=__doc__)
    parser.add_argument("folder", type=Path)
    destination = parser.parse_args().folder
    destination.mkdir(parents=True, exist_ok=True)
    for example in (minilm, whisper_tiny_encoder):
        convert(example, destination)
