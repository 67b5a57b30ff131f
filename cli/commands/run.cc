// plumb run
#include <algorithm>

#include "analysis/dump.h"
#include "analysis/runner.h"
#include "cli/commands/commands.h"
#include "cli/open_model.h"
#include "cli/report/describe.h"
#include "cli/report/summary.h"
#include "cli/result_files.h"
#include "tasks/classes/ranking.h"
#include "tasks/inputs/npy.h"

namespace plumb::cli {
namespace {

ResultSeries output_series(const Arguments& arguments) { return {arguments.output, "output"}; }

// By output. Only the one that --labels is for has names.
Outcome<std::vector<tasks::Labels>> labels_by_output(const std::string& path,
                                                     std::span<const TensorInfo> outputs,
                                                     std::span<const std::size_t> selected) {
  std::vector<tasks::Labels> labels(outputs.size());
  if (path.empty()) return labels;
  const Outcome<std::size_t> position = tasks::find_classifier(outputs, selected);
  if (!position) return refusal("cannot use --labels: ", position.error().message());
  PLUMB_TRY_VALUE(read, tasks::read_labels(path, tasks::class_count(outputs[*position])));
  labels[*position] = read;
  return labels;
}

Outcome<Reply> report_output(const Arguments& arguments, std::size_t position,
                             const TensorInfo& info, const runtime::Bytes& bytes,
                             const tasks::Labels& labels) {
  Reply reply = {
      concat("\n", describe_place("Output", position, info), ": ", describe_type(info), "\n"),
      tensor_json(info)};
  reply.json.emplace_back("position", position);
  if (!arguments.output.empty()) {
    const std::string path = output_series(arguments).path_of(position);
    reply.text += concat("  written to ", path, "\n");
    reply.json.emplace_back("file", path);
  }
  if (labels.names.empty()) summarize_values(info, bytes, reply);
  if (!labels.names.empty() || (info.shape.rank() == 2 && tasks::class_count(info) != 0)) {
    summarize_classes(info, bytes, labels, arguments.top, reply);
  }
  return reply;
}

// Writes what -o and --dump ask for, once nothing else can fail.
Outcome<> write_files(const Arguments& arguments, const OpenModel& opened, const Inputs& inputs,
                      std::span<const Bytes> outputs, std::span<const std::size_t> selected,
                      Reply& reply) {
  ResultSeries results[] = {output_series(arguments), {arguments.dump, "tensor"}};
  auto& [written, dumped] = results;
  for (std::size_t k = 0; k < outputs.size() && !arguments.output.empty(); ++k) {
    const TensorInfo& info = opened.compiled->outputs[k];
    written.files[k] = {tasks::encode_npy(info.type, info.shape, outputs[k]),
                        std::ranges::count(selected, k) != 0};
  }
  if (!arguments.dump.empty()) {
    PLUMB_TRY_VALUE(tensors, analysis::dump_tensors(opened.file, arguments.options, inputs.values));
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
  PLUMB_TRY_VALUE(labels, labels_by_output(arguments.labels, model.outputs, selected));
  PLUMB_TRY_VALUE(inputs, read_inputs(model.inputs, arguments.inputs, arguments.preprocessing));
  PLUMB_TRY_VALUE(outputs, analysis::run_once(opened.compiled, inputs.values));

  Reply reply = heading(arguments.model, model.program.target, model.program.threads);
  reply.text += describe_inputs(model.inputs, inputs);
  reply.json.emplace_back("inputs", inputs_json(model.inputs, inputs));
  Json::Array described;
  for (const std::size_t k : selected) {
    PLUMB_TRY_VALUE(output, report_output(arguments, k, model.outputs[k], outputs[k], labels[k]));
    reply.text += output.text;
    described.emplace_back(output.json);
  }
  reply.json.emplace_back("outputs", described);
  PLUMB_TRY(write_files(arguments, opened, inputs, outputs, selected, reply));
  return reply;
}

}  // namespace plumb::cli
