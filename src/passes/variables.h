// What is known of a module's variables while its signatures are resolved.
//
// A file declares no variable by itself. Its type and shape, which together are its form, are those
// of its first use: by an initializer if it has one. All other uses must agree.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/module.h"
#include "passes/input_shapes.h"
#include "plumb/result.h"

namespace plumb::passes {

// For all the variables of a model that change. Loading makes their initial values.
inline constexpr std::int64_t kMaxStateBytes = 256 << 20;

// Makes the result of every VAR_HANDLE a constant, and moves constants into bodies, so that each
// READ_VARIABLE and ASSIGN_VARIABLE has a handle that says which variable it uses.
void bind_handles(Graph& graph);

// Removes from a signature's graph each CALL_ONCE that can run when loading, and returns their
// bodies. That is so if no variable is used before it.
std::vector<Graph> take_initializers(Graph& graph);

class Variables {
 public:
  // The module's handles have been bound, and its initializers taken out.
  explicit Variables(const Module& module);

  // While initializers run, every read gives a constant, and every assignment needs one.
  [[nodiscard]] bool are_being_initialized() const { return are_being_initialized_; }
  // After a failure, no variable is blamed for having no value.
  void end_initialization(bool has_succeeded);

  // Gives `result` its shape, and also its value if the variable never changes.
  Status read(VariableId id, Tensor& result);
  Status assign(VariableId id, const Tensor& value);
  // For a tensor that is the variable itself. It gets the variable's shape.
  Status hold(VariableId id, Tensor& tensor);

  // Gives a new first dimension to each variable of `graph` that has the old batch size there, and
  // more axes behind it. Every item starts as the only item did. Returns whether there was any.
  bool follow_batch(const Graph& graph, const Batch& batch);

  // Keeps the variables of a resolved signature from following the batch of another.
  void settle(const Graph& graph);

  // Fills Module::variables, for signatures that are resolved and have no dead code.
  void store(Module& module) const;

 private:
  struct Entry {
    Tensor value = {};  // It has data only if it was given an initial value.
    bool has_form = false;
    bool may_change = false;  // Something other than an initializer changes it.
    bool is_settled = false;
    bool starts_at_zero_point = true;
  };

  // Fixes the form if it is not yet known, and checks the type.
  Status agree(Entry& entry, const Tensor& use);
  Status reserve(const Entry& entry, const Tensor& form);

  std::vector<Entry> entries_;  // By VariableId.
  std::int64_t state_bytes_ = 0;
  bool are_being_initialized_ = true;
};

}  // namespace plumb::passes
