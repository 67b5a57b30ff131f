#include "described.h"

#include <optional>
#include <vector>

#include "options.h"
#include "tasks/predictions/meanings.h"

namespace plumb::python {
namespace {

nb::tuple describe_meaning(const formats::TensorMetadata& tensor,
                           const tasks::OutputMeaning& meaning) {
  nb::object normalization = nb::none();
  if (const auto& stated = tensor.normalization) {
    normalization = nb::make_tuple(to_tuple(stated->mean), to_tuple(stated->deviation));
  }
  return nb::make_tuple(
      to_text(tensor.name), to_text(meaning.meaning), to_text(tensor.description), normalization,
      tensor.sample_rate == 0 ? nb::none() : nb::cast(tensor.sample_rate), to_texts(meaning.labels),
      to_text(meaning.labels_problem), tensor.min_score);
}

}  // namespace

Described::Described(const File& file, nb::handle options, const BoundProgram& program)
    : file_(file), options_(options_from(options)), model_(program.model()) {
  value_or_raise(runtime::choose_signatures(file_.file.module, options_));
}

tasks::Version Described::as_version(const std::string& name) const {
  return {name,
          file_.file,
          options_,
          model_,
          {file_.bytes, file_.file.graph(), model_->inputs, model_->outputs}};
}

nb::object Described::metadata() const {
  const tasks::DescribedModel model = as_version("").described;
  const formats::ModelMetadata stated = value_or_raise(model.metadata);
  if (!stated.is_present) return nb::none();
  nb::list inputs;
  for (const formats::TensorMetadata& input : stated.inputs) {
    inputs.append(describe_meaning(input, {tasks::input_meaning(input)}));
  }
  nb::list outputs;
  const std::vector<tasks::OutputMeaning> meanings = tasks::output_meanings(model);
  for (std::size_t k = 0; k < meanings.size(); ++k) {
    outputs.append(describe_meaning(stated.outputs[k], meanings[k]));
  }
  return nb::make_tuple(to_text(stated.name), to_text(stated.version), to_text(stated.author),
                        to_text(stated.licence), to_text(stated.description), inputs, outputs);
}

tasks::Preprocessing preprocessing_from(nb::handle settings) {
  return {.mean = nb::cast<std::vector<float>>(settings.attr("mean")),
          .deviation = nb::cast<std::vector<float>>(settings.attr("std")),
          .raw = nb::cast<bool>(settings.attr("raw_pixels")),
          .bgr = nb::cast<bool>(settings.attr("bgr")),
          .sample_rate = nb::cast<std::optional<int>>(settings.attr("sample_rate"))};
}

tasks::ReadingOptions reading_from(nb::handle settings) {
  return {.labels = {path_from(nb::cast<nb::bytes>(settings.attr("labels_path"))),
                     nb::cast<std::vector<std::string>>(settings.attr("labels")),
                     nb::cast<bool>(settings.attr("ignores_packed_labels"))},
          .threshold = nb::cast<std::optional<float>>(settings.attr("threshold")),
          .top = nb::cast<std::size_t>(settings.attr("top")),
          .selected = nb::cast<std::vector<std::size_t>>(settings.attr("selected"))};
}

void bind_described(nb::module_& module) {
  nb::class_<Described>(module, "Described")
      .def(nb::init<const File&, nb::handle, const BoundProgram&>())
      .def("metadata", &Described::metadata);
}

}  // namespace plumb::python
