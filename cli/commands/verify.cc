// plumb verify
#include "analysis/verify.h"

#include <algorithm>

#include <optional>
#include <span>
#include <vector>
#include "cli/commands/commands.h"
#include "cli/open_model.h"
#include "cli/report/describe.h"
#include "cli/report/table.h"

namespace plumb::cli {
namespace {

using analysis::Comparison;
using analysis::Mismatch;

// Enough for the longest buffers of streaming models, some twenty frames, to wrap around.
constexpr std::int32_t kStepsWithState = 32;

Outcome<Inputs> given_inputs(const Arguments& arguments, const OpenModel& opened) {
  if (arguments.inputs.empty()) {
    return Inputs{{}, std::vector<InputOrigin>(opened.compiled->inputs.size())};
  }
  return read_inputs(opened.described(), arguments.inputs, arguments.preprocessing,
                     arguments.sequence);
}

// The inputs of each run. Those that were given are stacked if there is a --steps, and else repeat.
std::vector<std::vector<runtime::Bytes>> steps_of(const Arguments& arguments,
                                                  const runtime::CompiledModel& model,
                                                  const Inputs& given) {
  const std::optional<std::int32_t> stacked = arguments.sequence.runs;
  std::vector<std::vector<runtime::Bytes>> steps(
      stacked.value_or(model.program.state_bytes == 0 ? 1 : kStepsWithState));
  for (std::uint32_t step = 0; step < steps.size(); ++step) {
    if (arguments.inputs.empty()) steps[step] = runtime::random_inputs(model.inputs, step);
    for (std::size_t k = 0; k < given.values.size(); ++k) {
      const std::size_t bytes = model.inputs[k].bytes;
      const auto item = std::span(given.values[k]).subspan(stacked ? step * bytes : 0, bytes);
      steps[step].emplace_back(item.begin(), item.end());
    }
  }
  return steps;
}

Shape coordinates_of(std::int64_t index, const Shape& shape) {
  Shape coordinates = shape;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    const std::int32_t size = std::max(shape[axis], 1);
    coordinates[axis] = static_cast<std::int32_t>(index % size);
    index /= size;
  }
  return coordinates;
}

std::string describe_mismatch(const analysis::Mismatch& mismatch) {
  const analysis::Difference& difference = mismatch.difference;
  const Shape& shape = mismatch.info.shape;
  std::string place = mismatch.tensor == kAbsent
                          ? concat("the variable '", printable(mismatch.info.name), "'")
                          : describe_place("tensor", mismatch.tensor, mismatch.info);
  if (mismatch.subgraph != 0) place += concat(" of subgraph ", mismatch.subgraph);
  if (mismatch.step != 0) place = concat("in step ", mismatch.step, ", ", place);
  if (mismatch.op_index >= 0) {
    place += concat(", from operator ", mismatch.op_index, " (", name_of(mismatch.op), "),");
  }
  if (shape != mismatch.expected_shape) {
    return concat(place, " has shape ", shape, ", but the reference has ", mismatch.expected_shape);
  }
  return concat(place, " differs in ", grouped(difference.count), " of ",
                counted(shape.elements(), "value"), ": [",
                join(coordinates_of(difference.first, shape), ", "), "] is ", difference.got,
                ", but the reference has ", difference.expected);
}

Json mismatch_json(const analysis::Mismatch& mismatch) {
  const analysis::Difference& difference = mismatch.difference;
  return Json::Object{{"tensor", mismatch.tensor},
                      {"name", mismatch.info.name},
                      {"op", name_of(mismatch.op)},
                      {"op_index", mismatch.op_index},
                      {"subgraph", mismatch.subgraph},
                      {"step", mismatch.step},
                      {"shape", Json::array_of(mismatch.info.shape)},
                      {"expected_shape", Json::array_of(mismatch.expected_shape)},
                      {"count", difference.count},
                      {"at", Json::array_of(coordinates_of(difference.first, mismatch.info.shape))},
                      {"got", difference.got},
                      {"expected", difference.expected}};
}

Json comparison_json(const analysis::Comparison& comparison) {
  return Json::Object{
      {"identical", comparison.identical},
      {"close", comparison.close},
      {"excused", comparison.excused},
      {"different", comparison.different},
      {"first_difference", comparison.first ? mismatch_json(*comparison.first) : Json()}};
}

std::string describe_comparison(const analysis::Comparison& comparison, std::string_view noun) {
  std::string text = counted(comparison.identical, noun) + " identical";
  if (comparison.close != 0) text += concat(", ", comparison.close, " within the float tolerance");
  if (comparison.excused != 0)
    text += concat(", ", comparison.excused, " excused as amplified rounding");
  if (comparison.different != 0) text += concat(", ", comparison.different, " DIFFERENT");
  return text;
}

std::string describe_drift(double drift) {
  return drift == 0 ? "none" : concat(drift, " of an output's largest magnitude");
}

}  // namespace

Outcome<Reply> verify_command(const Arguments& arguments) {
  PLUMB_TRY_VALUE(opened, open_model(arguments));
  const runtime::CompiledModel& model = *opened.compiled;
  PLUMB_TRY_VALUE(inputs, given_inputs(arguments, opened));
  const auto steps = steps_of(arguments, model, inputs);
  PLUMB_TRY_VALUE(result, analysis::verify(opened.file, opened.options, opened.compiled, steps));

  Reply reply = heading(arguments.model, model.program.target, model.program.threads);
  reply.text += describe_inputs(model.inputs, inputs);
  reply.text +=
      concat("\nAgainst the reference kernels",
             steps.size() == 1 ? "" : concat(", over ", steps.size(), " steps"), "\n") +
      table("ll", {{"layer by layer", describe_comparison(result.layers, "tensor")},
                   {"after the passes", describe_comparison(result.after_passes, "tensor")},
                   {"whole model", describe_comparison(result.fused, "output")},
                   {"drift", describe_drift(result.drift)}});
  if (result.layers.first) {
    reply.failure = describe_mismatch(*result.layers.first);
  } else if (result.after_passes.first) {
    reply.failure = "only after the passes, " + describe_mismatch(*result.after_passes.first);
  } else if (result.fused.first) {
    reply.failure = "only in the whole model, " + describe_mismatch(*result.fused.first);
  } else {
    reply.text += concat("\n", model.program.target, " agrees with the reference.\n");
  }
  reply.json.insert(reply.json.end(), {{"inputs", inputs_json(model.inputs, inputs)},
                                       {"steps", steps.size()},
                                       {"agrees", reply.failure.empty()},
                                       {"layer_by_layer", comparison_json(result.layers)},
                                       {"after_passes", comparison_json(result.after_passes)},
                                       {"fused", comparison_json(result.fused)},
                                       {"drift", result.drift}});
  return reply;
}

}  // namespace plumb::cli
