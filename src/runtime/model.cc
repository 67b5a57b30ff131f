// Model and Session: the public faces of runtime::CompiledModel and Instance.
#include "plumb/model.h"

#include <utility>

#include "program/state.h"
#include "runtime/compile.h"
#include "runtime/instance.h"
#include "runtime/model_source.h"

namespace plumb {

std::optional<std::size_t> SignatureInfo::find_input(std::string_view name) const {
  return runtime::find_tensor(inputs, name);
}

std::optional<std::size_t> SignatureInfo::find_output(std::string_view name) const {
  return runtime::find_tensor(outputs, name);
}

Session::Session(runtime::Instance instance)
    : instance_(std::make_unique<runtime::Instance>(std::move(instance))) {}
Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

Status Session::choose_signature(std::string_view key) {
  PLUMB_TRY_VALUE(position, runtime::find_signature(instance_->model().signatures, key));
  return instance_->choose_signature(position);
}

const SignatureInfo& Session::signature() const { return instance_->signature(); }
Buffer Session::input(std::size_t position) { return instance_->input(position); }
ConstBuffer Session::output(std::size_t position) const { return instance_->output(position); }
Status Session::run() { return instance_->run(); }

Status Session::run(std::span<const ConstBuffer> inputs, std::span<const Buffer> outputs) {
  return instance_->run(inputs, outputs);
}

void Session::interrupt() const { instance_->interrupt(); }
void Session::reset() { instance_->reset(); }
Status Session::save_state(Buffer saved) const { return instance_->save_state(saved); }
Status Session::restore_state(ConstBuffer saved) { return instance_->restore_state(saved); }

// What a model is compiled from.
struct Model::Origin {
  runtime::ModelSource source;
  ModelOptions options;
};

Result<Model, LoadError> Model::compile(Origin origin) {
  auto& [source, options] = origin;
  for (const CustomOperator& custom : options.custom_operators) {
    if (custom.run) continue;
    return {invalid("the custom operator ", printable(custom.name), " has no function to run")};
  }
  PLUMB_TRY_VALUE(compiled, options.resizable
                                ? runtime::compile(source.file, options, source.weights.get())
                                : runtime::compile(std::move(source.file), options));
  Model model;
  model.compiled_ = std::make_shared<const runtime::CompiledModel>(std::move(compiled));
  if (options.resizable) model.origin_ = std::make_shared<const Origin>(std::move(origin));
  return model;
}

Result<Model, LoadError> Model::load(const std::filesystem::path& path,
                                     const ModelOptions& options) {
  PLUMB_TRY_VALUE(bytes, runtime::read_file(path));
  PLUMB_TRY_VALUE(source, runtime::ModelSource::read(bytes));
  return compile({std::move(source), options});
}

Result<Model, LoadError> Model::from_bytes(ConstBuffer bytes, const ModelOptions& options) {
  // The copy is aligned, as FlatBuffers needs.
  PLUMB_TRY_VALUE(source,
                  runtime::ModelSource::read(share({bytes.data(), bytes.data() + bytes.size()})));
  return compile({std::move(source), options});
}

Result<Model, LoadError> Model::resized(std::vector<InputShape> shapes) const {
  if (origin_ == nullptr)
    return {invalid("to resize a model, load it with the option `resizable`")};
  Origin origin = *origin_;
  origin.options.shapes = std::move(shapes);
  return compile(std::move(origin));
}

std::span<const SignatureInfo> Model::signatures() const { return compiled_->signatures; }
std::span<const TensorInfo> Model::inputs() const { return compiled_->inputs; }
std::span<const TensorInfo> Model::outputs() const { return compiled_->outputs; }
std::size_t Model::arena_bytes() const { return compiled_->program.arena_bytes; }
std::size_t Model::state_bytes() const { return compiled_->program.state_bytes; }
std::size_t Model::saved_state_bytes() const {
  return plumb::saved_state_bytes(compiled_->program);
}
std::size_t Model::constant_bytes() const { return compiled_->program.constant_bytes(); }
Target Model::target() const { return compiled_->program.target; }

std::optional<std::size_t> Model::find_input(std::string_view name) const {
  return runtime::find_tensor(compiled_->inputs, name);
}

std::optional<std::size_t> Model::find_output(std::string_view name) const {
  return runtime::find_tensor(compiled_->outputs, name);
}

Result<Session> Model::session() const {
  PLUMB_TRY_VALUE(instance, runtime::Instance::create(compiled_));
  return Session(std::move(instance));
}

Result<Session> Model::session(Buffer arena) const {
  PLUMB_TRY_VALUE(instance, runtime::Instance::create(compiled_, arena));
  return Session(std::move(instance));
}

Result<Session> Model::session(Buffer arena, Buffer state) const {
  PLUMB_TRY_VALUE(instance, runtime::Instance::create(compiled_, arena, state));
  return Session(std::move(instance));
}

}  // namespace plumb
