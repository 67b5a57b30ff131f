// The engine: compiles a .tflite or .circle model once, then runs it without allocating.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "plumb/custom_operator.h"
#include "plumb/export.h"
#include "plumb/load_error.h"
#include "plumb/result.h"
#include "plumb/tensor_info.h"
#include "plumb/types.h"

namespace plumb {

enum class Preference : std::uint8_t { speed, memory };

enum class PlanSource : std::uint8_t {
  fresh,  // Plumb plans the arena.
  file,   // The memory plan that the file carries, once it is shown to be safe.
};

// Another shape for an input, such as a larger batch or picture.
struct InputShape {
  std::string input = {};  // Its name, or its position in decimal. May be empty for a sole input.
  Shape shape = {};
  std::string signature = {};  // Whose input it is. Empty means the default signature.
};

inline constexpr std::int64_t kDefaultMaxLoopIterations = 1'000'000;

struct ModelOptions {
  int threads = 1;
  Target target = Target::host;
  Preference prefer = Preference::speed;
  std::size_t arena_limit = 0;  // If not 0, the fastest plan within this many bytes.
  bool keep_inputs = false;     // Inputs in the arena survive a run.
  PlanSource plan = PlanSource::fresh;
  std::vector<InputShape> shapes = {};
  // For Target::opencl: the device's number, or a part of its name. Empty takes the first GPU, or
  // else the first device.
  std::string device = {};
  bool tune = false;  // Sessions time the device's work-group sizes, unless the cache has them.
  // The keys of the signatures to compile, the default one first. If there are none, every
  // signature that can run is compiled, and the file's first subgraph is the default.
  std::vector<std::string> signatures = {};
  // A run fails once its WHILE loops together have repeated this many times.
  std::int64_t max_loop_iterations = kDefaultMaxLoopIterations;
  std::vector<CustomOperator> custom_operators = {};
};

// A way into a model. A file may have several, which share their weights and their state.
struct SignatureInfo {
  std::string key = {};  // Empty for a first subgraph that no signature of the file names.
  std::vector<TensorInfo> inputs = {};
  std::vector<TensorInfo> outputs = {};
  std::optional<LoadError> refusal = {};  // Why it cannot be chosen, if it cannot.
};

namespace runtime {
struct CompiledModel;  // Internal.
}  // namespace runtime

class Model;

// One arena and the threads that work in it. Use it from one thread at a time. Once moved from, it
// may only be assigned or destroyed.
class PLUMB_API Session {
 public:
  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  ~Session();

  // An input's or output's place in the arena; empty if there is no such position. Unless
  // `keep_inputs` was set, a run may overwrite its inputs, and writing an input may overwrite
  // outputs.
  [[nodiscard]] Buffer input(std::size_t position);
  [[nodiscard]] ConstBuffer output(std::size_t position) const;

  // Runs on the inputs in the arena.
  Status run();

  // Runs on the caller's buffers, in the model's order and of exactly the tensors' sizes. It never
  // writes to an input.
  Status run(std::span<const ConstBuffer> inputs, std::span<const Buffer> outputs);
  Status run(std::initializer_list<ConstBuffer> inputs, std::initializer_list<Buffer> outputs) {
    return run(std::span(inputs), std::span(outputs));
  }

 private:
  friend class Model;
  struct State;
  explicit Session(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// A compiled model. It is immutable and thread-safe; copies and sessions share it.
class PLUMB_API Model {
 public:
  static constexpr std::size_t kArenaAlignment = 64;

  static Result<Model, LoadError> load(const std::filesystem::path& path,
                                       const ModelOptions& options = {});
  // `bytes` is not needed once this returns.
  static Result<Model, LoadError> from_bytes(ConstBuffer bytes, const ModelOptions& options = {});

  [[nodiscard]] std::span<const TensorInfo> inputs() const;
  [[nodiscard]] std::span<const TensorInfo> outputs() const;
  [[nodiscard]] std::optional<std::size_t> find_input(std::string_view name) const;
  [[nodiscard]] std::optional<std::size_t> find_output(std::string_view name) const;

  // Inputs, outputs, activations and scratch: all the RAM that a run uses, but for the stack.
  [[nodiscard]] std::size_t arena_bytes() const;
  [[nodiscard]] std::size_t constant_bytes() const;

  // Never `host`: that is resolved when loading.
  [[nodiscard]] Target target() const;

  // A session with an arena of its own.
  [[nodiscard]] Result<Session> session() const;
  // A session in the caller's arena, which is aligned to kArenaAlignment and outlives it.
  [[nodiscard]] Result<Session> session(Buffer arena) const;

 private:
  explicit Model(std::shared_ptr<const runtime::CompiledModel> compiled)
      : compiled_(std::move(compiled)) {}

  std::shared_ptr<const runtime::CompiledModel> compiled_;
};

}  // namespace plumb
