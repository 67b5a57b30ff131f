#include "passes/variables.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "core/bytes.h"
#include "core/dtype.h"
#include "core/error.h"
#include "ops/control/bodies.h"
#include "passes/bodies.h"

namespace plumb::passes {
namespace {

std::string variable_title(const Tensor& variable) {
  constexpr std::size_t kMaxNameBytes = 60;
  return "the variable '" + printable(variable.name.substr(0, kMaxNameBytes)) + "'";
}

bool accesses_variables(const Node& node) {
  const auto body_accesses = [](const Graph& body) {
    return std::ranges::any_of(body.nodes, accesses_variables);
  };
  return node.op == Op::read_variable || node.op == Op::assign_variable ||
         std::ranges::any_of(node.bodies, body_accesses);
}

// At any depth, and without repeats.
std::set<VariableId> variables_of(const Graph& graph) {
  std::set<VariableId> ids;
  for (const StateTensors& state : graph.states) ids.insert(state.variable);
  for_each_graph(graph, [&](const Graph& part) {
    for (const Node& node : part.nodes) {
      for (const TensorId id : node.inputs) {
        if (id != kAbsent) ids.insert(part.tensors[id].variable);
      }
    }
  });
  ids.erase(kNoVariable);
  return ids;
}

SharedBytes filled_with(const Tensor& form, std::int32_t value) {
  std::vector<std::byte> bytes(form.bytes());
  if (is_8bit(form.type)) std::ranges::fill(bytes, static_cast<std::byte>(value));
  for (std::int64_t i = 0; form.type == DType::int16 && i < form.shape.elements(); ++i) {
    plumb::store(bytes.data(), i, static_cast<std::int16_t>(value));
  }
  return share(std::move(bytes));
}

SharedBytes repeated(std::span<const std::byte> item, std::int32_t count) {
  std::vector<std::byte> bytes;
  for (std::int32_t k = 0; k < count; ++k) bytes.insert(bytes.end(), item.begin(), item.end());
  return share(std::move(bytes));
}

}  // namespace

void bind_handles(Graph& graph) {
  for_each_graph(graph, [](Graph& part) {
    for (Node& node : part.nodes) {
      if (ops::is_control_flow(node) && ops::check_body_arity(node)) {
        move_constants_into_bodies(part, node);
      }
      if (node.op != Op::var_handle || node.outputs.size() != 1 || !node.unsupported.empty()) {
        continue;
      }
      Tensor& handle = part.tensors[node.outputs[0]];
      handle = {.name = handle.name,
                .type = DType::int32,
                .data = share(std::vector<std::byte>(sizeof(std::int32_t))),
                .is_handle = true,
                .variable = handle.variable};
    }
  });
}

std::vector<Graph> take_initializers(Graph& graph) {
  std::vector<Graph> initializers;
  std::vector<Node> others;
  bool is_too_late = false;
  for (Node& node : graph.nodes) {
    if (!is_too_late && node.op == Op::call_once && node.inputs.empty() && node.outputs.empty() &&
        node.unsupported.empty() && node.bodies.size() == 1 && node.bodies[0].inputs.empty()) {
      initializers.push_back(std::move(node.bodies[0]));
      initializers.back().outputs.clear();
    } else {
      is_too_late = is_too_late || accesses_variables(node);
      others.push_back(std::move(node));
    }
  }
  graph.nodes = std::move(others);
  return initializers;
}

Variables::Variables(const Module& module) {
  // A module that has been through the passes has its initial values already.
  for (const Tensor& variable : module.variables) {
    entries_.push_back({variable, variable.is_constant()});
  }
  for (const Signature& signature : module.signatures) {
    for_each_graph(signature.graph, [&](const Graph& graph) {
      for (const Node& node : graph.nodes) {
        if (node.op != Op::assign_variable || node.input(0) == kAbsent) continue;
        const Tensor& handle = graph.tensors[node.inputs[0]];
        if (handle.variable != kNoVariable) entries_[handle.variable].may_change = true;
      }
    });
  }
}

void Variables::end_initialization(bool has_succeeded) {
  are_being_initialized_ = false;
  for (Entry& entry : entries_) entry.may_change |= !has_succeeded && !entry.has_form;
}

Status Variables::read(VariableId id, Tensor& result) {
  Entry& entry = entries_[id];
  const bool is_known = are_being_initialized_ || !entry.may_change;
  if (is_known && !entry.value.is_constant()) {
    return invalid("nothing in the model gives ", variable_title(entry.value), " a value to read");
  }
  PLUMB_TRY(agree(entry, result));
  const Tensor& value = entry.value;
  if (is_known ? take_value(result, value) : take_shape(result, value)) return {};
  return invalid("its result has scales for the shape ", result.shape, ", but ",
                 variable_title(value), " has the shape ", value.shape);
}

Status Variables::assign(VariableId id, const Tensor& value) {
  Entry& entry = entries_[id];
  if (are_being_initialized_ && !value.is_constant()) {
    return unsupported("an initial value must be one that Plumb can compute when it loads");
  }
  if (!are_being_initialized_ && !entry.may_change) {
    return unsupported("the handle of its variable must not be the result of an IF or a WHILE");
  }
  PLUMB_TRY(agree(entry, value));
  if (value.shape != entry.value.shape) {
    return unsupported("it changes the shape of ", variable_title(entry.value), " from ",
                       entry.value.shape, " to ", value.shape);
  }
  if (are_being_initialized_) entry.value.data = value.data;
  return {};
}

Status Variables::hold(VariableId id, Tensor& tensor) {
  Entry& entry = entries_[id];
  entry.may_change = true;
  // TFLite and tflite-micro both clear a variable tensor of any other type to 0.
  if (tensor.is_variable) entry.starts_at_zero_point = tensor.type == DType::int8;
  PLUMB_TRY(agree(entry, tensor));
  if (!tensor.quant.per_channel()) tensor.shape = entry.value.shape;
  return {};
}

bool Variables::follow_batch(const Graph& graph, const Batch& batch) {
  bool has_changed = false;
  for (const VariableId id : variables_of(graph)) {
    Entry& entry = entries_[id];
    Tensor form = entry.value;
    if (!entry.has_form || !entry.may_change || entry.is_settled || form.shape.rank() < 2) continue;
    if (form.shape[0] != batch.before || (form.is_constant() && batch.before != 1)) continue;
    form.shape[0] = batch.after;
    if (!fits_size_limit(form) || !reserve(entry, form)) continue;
    if (form.is_constant()) form.data = repeated(form.data.bytes, batch.after);
    entry.value = std::move(form);
    has_changed = true;
  }
  return has_changed;
}

void Variables::settle(const Graph& graph) {
  for (const VariableId id : variables_of(graph)) entries_[id].is_settled = true;
}

void Variables::store(Module& module) const {
  for (Tensor& variable : module.variables) variable = {.name = variable.name, .shape = {0}};
  for (const Signature& signature : module.signatures) {
    if (signature.refusal) continue;
    for (const VariableId id : variables_of(signature.graph)) {
      Tensor& variable = module.variables[id];
      if (variable.is_constant()) continue;
      variable = entries_[id].value;
      if (variable.is_constant()) continue;
      variable.data = filled_with(
          variable, entries_[id].starts_at_zero_point ? variable.quant.zero_point() : 0);
    }
  }
}

Status Variables::agree(Entry& entry, const Tensor& use) {
  Tensor& variable = entry.value;
  if (!entry.has_form) {
    PLUMB_TRY(reserve(entry, use));
    variable = {variable.name, use.type, use.shape};
    entry.has_form = true;
  }
  if (use.type != variable.type) {
    return invalid("it uses ", variable_title(variable), " as ", use.type, ", but that is ",
                   variable.type);
  }
  // Converters state the quantization for some uses only.
  if (!variable.quant.states_scale() && !use.quant.per_channel()) variable.quant = use.quant;
  return {};
}

// Counts the bytes of `form` in place of those that the variable has.
Status Variables::reserve(const Entry& entry, const Tensor& form) {
  if (!entry.may_change) return {};
  const std::int64_t bytes = state_bytes_ + static_cast<std::int64_t>(form.bytes()) -
                             static_cast<std::int64_t>(entry.value.bytes());
  if (bytes > kMaxStateBytes) {
    return unsupported("with ", variable_title(entry.value), ", the state would have ", bytes,
                       " bytes; the limit is ", kMaxStateBytes);
  }
  state_bytes_ = bytes;
  return {};
}

}  // namespace plumb::passes
