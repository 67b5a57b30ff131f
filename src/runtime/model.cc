// Model and Session: the public faces of runtime::CompiledModel and Instance.
#include "plumb/model.h"

#include <algorithm>
#include <utility>

#include "runtime/compile.h"
#include "runtime/instance.h"

namespace plumb {
namespace {

Result<std::shared_ptr<const runtime::CompiledModel>, LoadError> compile_bytes(
    const SharedBytes& bytes, const ModelOptions& options) {
  for (const CustomOperator& custom : options.custom_operators) {
    if (custom.run) continue;
    return {invalid("the custom operator ", printable(custom.name), " has no function to run")};
  }
  PLUMB_TRY_VALUE(file, formats::read_model(bytes));
  PLUMB_TRY_VALUE(compiled, runtime::compile(std::move(file), options));
  return std::make_shared<const runtime::CompiledModel>(std::move(compiled));
}

std::optional<std::size_t> find_named(const std::vector<TensorInfo>& tensors,
                                      std::string_view name) {
  const auto found = std::ranges::find(tensors, name, &TensorInfo::name);
  if (found == tensors.end()) return std::nullopt;
  return found - tensors.begin();
}

}  // namespace

struct Session::State {
  runtime::Instance instance;
};

Session::Session(std::unique_ptr<State> state) : state_(std::move(state)) {}
Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

Buffer Session::input(std::size_t position) { return state_->instance.input(position); }
ConstBuffer Session::output(std::size_t position) const {
  return state_->instance.output(position);
}
Status Session::run() { return state_->instance.run(); }

Status Session::run(std::span<const ConstBuffer> inputs, std::span<const Buffer> outputs) {
  return state_->instance.run(inputs, outputs);
}

Result<Model, LoadError> Model::load(const std::filesystem::path& path,
                                     const ModelOptions& options) {
  PLUMB_TRY_VALUE(bytes, runtime::read_file(path));
  PLUMB_TRY_VALUE(compiled, compile_bytes(bytes, options));
  return Model(std::move(compiled));
}

Result<Model, LoadError> Model::from_bytes(ConstBuffer bytes, const ModelOptions& options) {
  // The copy is aligned, as FlatBuffers needs.
  PLUMB_TRY_VALUE(compiled,
                  compile_bytes(share({bytes.data(), bytes.data() + bytes.size()}), options));
  return Model(std::move(compiled));
}

std::span<const TensorInfo> Model::inputs() const { return compiled_->inputs; }
std::span<const TensorInfo> Model::outputs() const { return compiled_->outputs; }
std::size_t Model::arena_bytes() const { return compiled_->program.arena_bytes; }
std::size_t Model::constant_bytes() const { return compiled_->program.constants.size(); }
Target Model::target() const { return compiled_->program.target; }

std::optional<std::size_t> Model::find_input(std::string_view name) const {
  return find_named(compiled_->inputs, name);
}

std::optional<std::size_t> Model::find_output(std::string_view name) const {
  return find_named(compiled_->outputs, name);
}

Result<Session> Model::session() const {
  PLUMB_TRY_VALUE(instance, runtime::Instance::create(compiled_));
  return Session(std::make_unique<Session::State>(Session::State{std::move(instance)}));
}

Result<Session> Model::session(Buffer arena) const {
  PLUMB_TRY_VALUE(instance, runtime::Instance::create(compiled_, arena));
  return Session(std::make_unique<Session::State>(Session::State{std::move(instance)}));
}

}  // namespace plumb
