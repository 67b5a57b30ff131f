#include "boundary.h"

#include "core/target.h"
#include "platform/threads.h"
#include "text/text.h"

namespace plumb::python {

void raise(ErrorCode code, std::string_view message) {
  const char* const name = code == ErrorCode::invalid       ? "InvalidError"
                           : code == ErrorCode::unsupported ? "UnsupportedError"
                                                            : "ResourceError";
  const nb::object type = nb::module_::import_("plumb._errors").attr(name);
  PyErr_SetObject(type.ptr(), to_text(message).ptr());
  throw nb::python_error();
}

nb::str to_text(std::string_view text) {
  PyObject* const decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

nb::tuple to_texts(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(to_text(text));
  return nb::tuple(nb::handle(list));
}

nb::tuple describe_tensor(std::int32_t index, const TensorInfo& tensor) {
  return nb::make_tuple(index, to_text(tensor.name), name_of(tensor.type), to_tuple(tensor.shape),
                        tensor.scale, tensor.zero_point, to_text(tensor.signature_name));
}

Target target_named(std::string_view name) {
  if (const std::optional<Target> target = parse_target(name)) return *target;
  raise(ErrorCode::invalid,
        concat("there is no target '", name, "'; the targets are ", join(kTargets, ", ")));
}

void Unlocked::lock() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // At exit, Python before 3.14 ends a daemon thread by unwinding it, which would abort here.
    platform::sleep_forever();
  }
}

bool Unlocked::run_signal_handlers() {
  lock();
  const bool raised = PyErr_CheckSignals() != 0;
  state_ = PyEval_SaveThread();
  return raised;
}

}  // namespace plumb::python
