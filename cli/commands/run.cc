// plumb run
#include <filesystem>

#include "analysis/dump.h"
#include "analysis/runner.h"
#include "cli/commands/commands.h"
#include "cli/open_model.h"
#include "cli/report/describe.h"
#include "cli/report/summary.h"
#include "platform/files.h"
#include "tasks/classes/ranking.h"
#include "tasks/inputs/npy.h"

namespace plumb::cli {
namespace {

// Writes <folder>/<stem>_<number>.npy and returns its path.
Outcome<std::string> write_tensor(const std::filesystem::path& folder, std::string_view stem,
                                  std::size_t number, const TensorInfo& info,
                                  const runtime::Bytes& bytes) {
  const std::filesystem::path path = folder / concat(stem, "_", number, ".npy");
  PLUMB_TRY(platform::write_file(path, tasks::encode_npy(info.type, info.shape, bytes)));
  return path.string();
}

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
    PLUMB_TRY_VALUE(path, write_tensor(arguments.output, "output", position, info, bytes));
    reply.text += concat("  written to ", path, "\n");
    reply.json.emplace_back("file", path);
  }
  if (labels.names.empty()) summarize_values(info, bytes, reply);
  if (!labels.names.empty() || (info.shape.rank() == 2 && tasks::class_count(info) != 0)) {
    summarize_classes(info, bytes, labels, arguments.top, reply);
  }
  return reply;
}

Outcome<> write_dump(const Arguments& arguments, const formats::ModelFile& file,
                     const Inputs& inputs, Reply& reply) {
  PLUMB_TRY_VALUE(tensors, analysis::dump_tensors(file, arguments.options, inputs.values));
  PLUMB_TRY(platform::make_folder(arguments.dump));
  for (const analysis::DumpedTensor& tensor : tensors) {
    PLUMB_TRY(write_tensor(arguments.dump, "tensor", tensor.id, tensor.info, tensor.bytes));
  }
  reply.text +=
      concat("\nDumped ", counted(std::ssize(tensors), "tensor"), " to ", arguments.dump, "\n");
  reply.json.emplace_back("dumped_tensors", tensors.size());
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
  if (!arguments.output.empty()) PLUMB_TRY(platform::make_folder(arguments.output));
  Json::Array described;
  for (const std::size_t k : selected) {
    PLUMB_TRY_VALUE(output, report_output(arguments, k, model.outputs[k], outputs[k], labels[k]));
    reply.text += output.text;
    described.emplace_back(output.json);
  }
  reply.json.emplace_back("outputs", described);
  if (!arguments.dump.empty()) PLUMB_TRY(write_dump(arguments, opened.file, inputs, reply));
  return reply;
}

}  // namespace plumb::cli
