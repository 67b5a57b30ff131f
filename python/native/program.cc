#include "program.h"

#include <new>

#include "analysis/host_runner.h"
#include "analysis/layers.h"
#include "analysis/runner.h"
#include "array.h"
#include "file.h"
#include "instance_pool.h"

namespace plumb::python {
namespace {

using NamedShapes = std::vector<std::pair<std::string, std::vector<std::int32_t>>>;

// From a _model.Options, whose fields are already checked.
ModelOptions options_from(nb::handle given) {
  const auto text = [&](const char* field) { return nb::cast<std::string>(given.attr(field)); };
  ModelOptions options = {
      .threads = nb::cast<int>(given.attr("threads")),
      .target = target_named(text("target")),
      .prefer = text("prefer") == "memory" ? Preference::memory : Preference::speed,
      .arena_limit = nb::cast<std::size_t>(given.attr("arena_limit")),
      .plan = text("plan") == "file" ? PlanSource::file : PlanSource::fresh,
      .device = text("device"),
      .tune = nb::cast<bool>(given.attr("tune"))};
  for (const auto& [input, dims] : nb::cast<NamedShapes>(given.attr("shapes"))) {
    options.shapes.push_back({input, Shape(dims)});
  }
  return options;
}

runtime::SharedModel compile_file(const File& file, nb::handle given, bool every_result) {
  const ModelOptions options = options_from(given);
  formats::ModelFile model = file.model;
  if (every_result) model.graph().outputs = operator_results(file);
  return value_or_raise(
      without_gil([&] { return analysis::compile_shared(std::move(model), options); }));
}

nb::list describe_ends(const std::vector<TensorInfo>& tensors) {
  nb::list described;
  for (const TensorInfo& tensor : tensors) {
    described.append(nb::make_tuple(to_text(tensor.name), name_of(tensor.type),
                                    to_tuple(tensor.shape), tensor.scale, tensor.zero_point));
  }
  return described;
}

class BoundProgram {
 public:
  explicit BoundProgram(const runtime::SharedModel& model) : model_(model), instances_(model) {
    for (const TensorInfo& output : model->outputs) makers_.emplace_back(output.type, output.shape);
  }

  [[nodiscard]] const runtime::CompiledModel& model() const { return *model_; }
  [[nodiscard]] const Program& program() const { return model_->program; }

  // None unless the arrays can be used as they are. The slow way to find out why is in Python.
  nb::object run(const nb::tuple& arrays) {
    std::vector<ArrayView> views(model_->inputs.size() + makers_.size());
    std::vector<ConstBuffer> inputs;
    if (!borrow_inputs(arrays, views, inputs)) return nb::none();

    nb::list results;
    std::vector<Buffer> outputs(makers_.size());
    for (std::size_t k = 0; k < outputs.size(); ++k) {
      const nb::object result = makers_[k].make();
      ArrayView& view = views[inputs.size() + k];
      if (!view.acquire(result)) throw std::bad_alloc();
      outputs[k] = view.bytes();
      results.append(result);
    }

    std::unique_ptr<runtime::Instance> instance = instances_.take();
    const Status status = without_gil([&] { return instance->run(inputs, outputs); });
    instances_.give_back(std::move(instance));
    if (!status) raise(status.error().code(), status.error().message());
    return results;
  }

  // Without arrays, on seeded random values.
  [[nodiscard]] nb::tuple profile(const nb::tuple& arrays, double seconds) const {
    const std::vector<runtime::Bytes> inputs =
        arrays.empty() ? runtime::random_inputs(model_->inputs) : copy_inputs(arrays);
    const auto runner =
        value_or_raise(without_gil([&] { return analysis::make_host_runner(model_); }));
    const runtime::Profile costs =
        value_or_raise(without_gil([&] { return runner->profile(inputs, seconds); }));
    return nb::make_tuple(costs.median, costs.minimum, costs.runs, to_tuple(costs.layers));
  }

  [[nodiscard]] nb::list layers() const {
    nb::list described;
    for (const Layer& layer : program().layers) {
      nb::list fused;
      for (const Op op : layer.fused) fused.append(name_of(op));
      described.append(nb::make_tuple(name_of(layer.op), to_tuple(fused), layer.kernel.name,
                                      analysis::device_of(layer), to_tuple(layer.input_shape),
                                      to_tuple(layer.output_shape), layer.multiply_adds));
    }
    return described;
  }

 private:
  bool borrow_inputs(const nb::tuple& arrays, std::span<ArrayView> views,
                     std::vector<ConstBuffer>& inputs) const {
    if (arrays.size() != model_->inputs.size()) return false;
    for (std::size_t k = 0; k < arrays.size(); ++k) {
      const TensorInfo& tensor = model_->inputs[k];
      ArrayView& view = views[k];
      if (!view.acquire(arrays[k]) || view.type() != tensor.type || view.shape() != tensor.shape) {
        return false;
      }
      inputs.emplace_back(view.bytes().data(), view.bytes().size());
    }
    return true;
  }

  [[nodiscard]] std::vector<runtime::Bytes> copy_inputs(const nb::tuple& arrays) const {
    std::vector<ArrayView> views(arrays.size());
    std::vector<ConstBuffer> inputs;
    if (!borrow_inputs(arrays, views, inputs)) {
      raise(ErrorCode::invalid, "the arrays do not match the model's inputs");
    }
    std::vector<runtime::Bytes> copies(inputs.size());
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      copies[k].assign(inputs[k].data(), inputs[k].data() + inputs[k].size());
    }
    return copies;
  }

  runtime::SharedModel model_;
  InstancePool instances_;
  std::vector<ArrayMaker> makers_;
};

}  // namespace

void bind_program(nb::module_& module) {
  using Self = const BoundProgram&;
  nb::class_<BoundProgram>(module, "Program")
      .def("__init__",
           [](BoundProgram* self, const File& file, nb::handle options, bool every_result) {
             new (self) BoundProgram(compile_file(file, options, every_result));
           })
      .def("run", &BoundProgram::run)
      .def("profile", &BoundProgram::profile)
      .def("layers", &BoundProgram::layers)
      .def("inputs", [](Self self) { return describe_ends(self.model().inputs); })
      .def("outputs", [](Self self) { return describe_ends(self.model().outputs); })
      .def("arena_bytes", [](Self self) { return self.program().arena_bytes; })
      .def("constant_bytes", [](Self self) { return self.program().constant_bytes(); })
      .def("target", [](Self self) { return name_of(self.program().target); });
}

}  // namespace plumb::python
