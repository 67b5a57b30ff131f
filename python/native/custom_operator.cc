#include "custom_operator.h"

#include <algorithm>
#include <exception>
#include <vector>

#include "array.h"
#include "core/error.h"
#include "platform/threads.h"

namespace plumb::python {
namespace {

// Does `work` with the GIL. An exception of Python's stays pending, and no further call is made.
template <class Work>
Status call_python(const Work& work) {
  Status status = invalid("it raised an exception");
  try {
    const PyGILState_STATE state = PyGILState_Ensure();
    try {
      if (PyErr_Occurred() == nullptr) {
        work();
        status = {};
      }
    } catch (nb::python_error& error) {
      error.restore();
    } catch (const std::exception& error) {
      PyErr_SetString(PyExc_RuntimeError, error.what());
    }
    PyGILState_Release(state);
  } catch (...) {
    platform::sleep_forever();  // As in Unlocked::lock.
  }
  return status;
}

// The arguments of a _custom.CustomNode.
nb::tuple describe_node(const CustomNode& node) {
  const auto describe_all = [](const std::vector<TensorInfo>& tensors) {
    nb::list described;
    for (std::int32_t k = 0; k < std::ssize(tensors); ++k) {
      described.append(describe_tensor(k, tensors[k]));
    }
    return described;
  };
  return nb::make_tuple(nb::bytes(node.options.data(), node.options.size()),
                        describe_all(node.inputs), describe_all(node.outputs), node.scratch_bytes);
}

void prepare_in_python(nb::handle adapter, CustomNode& node) {
  using Prepared = std::pair<std::vector<std::vector<std::int32_t>>, std::size_t>;
  const auto [shapes, scratch_bytes] =
      nb::cast<Prepared>(adapter.attr("prepare")(describe_node(node)));
  for (std::size_t k = 0; k < node.outputs.size(); ++k) node.outputs[k].shape = Shape(shapes.at(k));
  node.scratch_bytes = scratch_bytes;
}

// The function gets copies, because it may keep its arrays for longer than the arena lives.
void run_in_python(nb::handle adapter, const CustomCall& call) {
  nb::list inputs;
  for (const ConstBuffer input : call.inputs) {
    inputs.append(nb::bytearray(input.data(), input.size()));
  }
  const nb::object outputs = adapter.attr("run")(describe_node(call.node), inputs);
  for (std::size_t k = 0; k < call.outputs.size(); ++k) {
    ArrayView result;
    if (!result.acquire_as(outputs[k], call.node.outputs[k])) {
      raise(ErrorCode::invalid, "a custom operator's result changed during the call");
    }
    std::copy_n(result.bytes().data(), result.bytes().size(), call.outputs[k].data());
  }
}

}  // namespace

CustomOperator custom_operator_from(nb::handle adapter) {
  CustomOperator custom = {.name = nb::cast<std::string>(adapter.attr("name")),
                           .scratch_bytes = nb::cast<std::size_t>(adapter.attr("scratch_bytes"))};
  custom.run = [adapter](const CustomCall& call) {
    return call_python([&] { run_in_python(adapter, call); });
  };
  if (nb::cast<bool>(adapter.attr("prepares"))) {
    custom.prepare = [adapter](CustomNode& node) {
      return call_python([&] { prepare_in_python(adapter, node); });
    };
  }
  return custom;
}

}  // namespace plumb::python
