// plumb verify
#include "analysis/verify.h"

#include <algorithm>

#include "cli/commands/commands.h"
#include "cli/open_model.h"
#include "cli/report/describe.h"
#include "cli/report/table.h"

namespace plumb::cli {
namespace {

using analysis::Comparison;
using analysis::Mismatch;

Outcome<Inputs> given_or_random_inputs(const Arguments& arguments, const OpenModel& opened) {
  if (!arguments.inputs.empty()) {
    return read_inputs(opened.described(), arguments.inputs, arguments.preprocessing);
  }
  const std::span<const TensorInfo> tensors = opened.compiled->inputs;
  return Inputs{runtime::random_inputs(tensors), std::vector<InputOrigin>(tensors.size())};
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
  std::string place = describe_place("tensor", mismatch.tensor, mismatch.info);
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
  PLUMB_TRY_VALUE(inputs, given_or_random_inputs(arguments, opened));
  PLUMB_TRY_VALUE(result,
                  analysis::verify(opened.file, opened.options, opened.compiled, inputs.values));

  Reply reply = heading(arguments.model, model.program.target, model.program.threads);
  reply.text += describe_inputs(model.inputs, inputs);
  reply.text +=
      "\nAgainst the reference kernels\n" +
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
                                       {"agrees", reply.failure.empty()},
                                       {"layer_by_layer", comparison_json(result.layers)},
                                       {"after_passes", comparison_json(result.after_passes)},
                                       {"fused", comparison_json(result.fused)},
                                       {"drift", result.drift}});
  return reply;
}

}  // namespace plumb::cli
