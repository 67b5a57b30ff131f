// plumb run
#include <algorithm>
#include <optional>

#include "analysis/dump.h"
#include "analysis/sequence.h"
#include "cli/commands/commands.h"
#include "cli/open_model.h"
#include "cli/output_labels.h"
#include "cli/report/describe.h"
#include "cli/report/summary.h"
#include "cli/result_files.h"
#include "tasks/classes/score_outputs.h"
#include "tasks/inputs/npy.h"

namespace plumb::cli {
namespace {

ResultSeries output_series(const Arguments& arguments) { return {arguments.output, "output"}; }

// By output. One that is not to be ranked as class scores has nothing.
Outcome<std::vector<std::optional<tasks::Labels>>> labels_by_output(
    const Arguments& arguments, const tasks::DescribedModel& model,
    std::span<const std::size_t> selected) {
  std::vector<std::optional<tasks::Labels>> labels(model.outputs.size());
  std::vector<std::size_t> labelled = tasks::outputs_to_rank(model, selected);
  for (const std::size_t k : labelled) labels[k].emplace();
  if (!arguments.labels.empty()) {
    const Outcome<std::size_t> position = tasks::find_classifier(model, selected);
    if (!position) return refusal("cannot use --labels: ", position.error().message());
    labelled = {*position};
  }
  for (const std::size_t k : labelled) {
    PLUMB_TRY_VALUE(found, output_labels(arguments, model, k));
    labels[k] = found;
  }
  return labels;
}

// `info` describes `bytes`, which with --steps are those of several runs.
Outcome<Reply> report_output(const Arguments& arguments, std::size_t position,
                             const TensorInfo& of_one_run, const TensorInfo& info,
                             const runtime::Bytes& bytes,
                             const std::optional<tasks::Labels>& labels) {
  Reply reply = {
      concat("\n", describe_place("Output", position, info), ": ", describe_type(info), "\n"),
      tensor_json(info)};
  reply.json.emplace_back("position", position);
  if (!arguments.output.empty()) {
    const std::string path = output_series(arguments).path_of(position);
    reply.text += concat("  written to ", path, "\n");
    reply.json.emplace_back("file", path);
  }
  Reply values;
  summarize_values(info, bytes, values);
  reply.json.insert(reply.json.end(), values.json.begin(), values.json.end());
  if (!labels || labels->names.empty()) reply.text += values.text;  // Names say more to a person.
  if (labels) summarize_classes(of_one_run, bytes, *labels, arguments.top, reply);
  return reply;
}

// Writes what -o and --dump ask for, once nothing else can fail.
Outcome<> write_files(const Arguments& arguments, const OpenModel& opened, const Inputs& inputs,
                      std::span<const TensorInfo> infos, std::span<const Bytes> outputs,
                      std::span<const std::size_t> selected, Reply& reply) {
  ResultSeries results[] = {output_series(arguments), {arguments.dump, "tensor"}};
  auto& [written, dumped] = results;
  for (std::size_t k = 0; k < outputs.size() && !arguments.output.empty(); ++k) {
    const TensorInfo& info = infos[k];
    written.files[k] = {tasks::encode_npy(info.type, info.shape, outputs[k]),
                        std::ranges::count(selected, k) != 0};
  }
  if (!arguments.dump.empty()) {
    PLUMB_TRY_VALUE(tensors, analysis::dump_tensors(opened.file, opened.options, inputs.values,
                                                    arguments.sequence));
    for (analysis::DumpedTensor& tensor : tensors) {
      const Bytes values = std::move(tensor.bytes);  // Each is freed as soon as it is encoded.
      dumped.files[tensor.id] = {tasks::encode_npy(tensor.info.type, tensor.info.shape, values)};
    }
    reply.text +=
        concat("\nDumped ", counted(std::ssize(tensors), "tensor"), " to ", arguments.dump, "\n");
    reply.json.emplace_back("dumped_tensors", tensors.size());
  }

  std::vector<std::string> read = {arguments.model, arguments.labels};
  for (const InputOrigin& origin : inputs.origins) read.push_back(origin.file);
  PLUMB_TRY_VALUE(removed, write_results(results, read));
  if (removed != 0) {
    reply.text += concat("\nRemoved ", counted(removed, "file"), " of an earlier run\n");
    reply.json.emplace_back("removed_files", removed);
  }
  return {};
}

}  // namespace

Outcome<Reply> run_command(const Arguments& arguments) {
  PLUMB_TRY_VALUE(opened, open_model(arguments));
  const runtime::CompiledModel& model = *opened.compiled;
  PLUMB_TRY_VALUE(selected, select_outputs(model.outputs, arguments.selected));
  const tasks::DescribedModel source = opened.described();
  PLUMB_TRY_VALUE(labels, labels_by_output(arguments, source, selected));
  PLUMB_TRY_VALUE(
      inputs, read_inputs(source, arguments.inputs, arguments.preprocessing, arguments.sequence));
  PLUMB_TRY_VALUE(input_infos, arguments.sequence.stacked(model.inputs));
  PLUMB_TRY_VALUE(output_infos, arguments.sequence.stacked(model.outputs));
  PLUMB_TRY_VALUE(outputs,
                  analysis::run_sequence(opened.compiled, inputs.values, arguments.sequence));

  Reply reply = heading(arguments.model, model.program.target, model.program.threads);
  reply.text += describe_inputs(input_infos, inputs);
  reply.json.emplace_back("inputs", inputs_json(input_infos, inputs));
  Json::Array described;
  for (const std::size_t k : selected) {
    PLUMB_TRY_VALUE(output, report_output(arguments, k, model.outputs[k], output_infos[k],
                                          outputs[k], labels[k]));
    reply.text += output.text;
    described.emplace_back(output.json);
  }
  reply.json.emplace_back("outputs", described);
  PLUMB_TRY(write_files(arguments, opened, inputs, output_infos, outputs, selected, reply));
  return reply;
}

}  // namespace plumb::cli
