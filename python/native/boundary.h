// How errors, text and numbers cross between Python and C++.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "platform/interrupt.h"
#include "plumb/result.h"
#include "plumb/tensor_info.h"
#include "plumb/types.h"

namespace plumb::python {

namespace nb = nanobind;

// Raises the subclass of plumb.Error for the code.
[[noreturn]] void raise(ErrorCode code, std::string_view message);

template <class T, class E>
T value_or_raise(Result<T, E> result) {  // NOLINT(performance-unnecessary-value-param): if void.
  if (!result) raise(result.error().code(), result.error().message());
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

// Text from a model need not be UTF-8.
nb::str to_text(std::string_view text);

nb::tuple to_texts(const std::vector<std::string>& texts);

// A path crosses as os.fsencode gives it, because it need not be UTF-8 either.
inline std::string path_from(const nb::bytes& path) { return {path.c_str(), path.size()}; }

template <class Range>
nb::tuple to_tuple(const Range& values) {
  nb::list list;
  for (const auto& value : values) list.append(value);
  return nb::tuple(nb::handle(list));
}

// The fields of a plumb.Tensor.
nb::tuple describe_tensor(std::int32_t index, const TensorInfo& tensor);

Target target_named(std::string_view name);

// Lets other Python threads run while it lives.
class Unlocked {
 public:
  Unlocked() : state_(PyEval_SaveThread()) {}
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { lock(); }

  // Takes the GIL for a moment. True if a handler raised, as Ctrl-C's does; its exception is then
  // pending.
  bool run_signal_handlers();

 private:
  void lock();

  PyThreadState* state_;
};

// `work` must not touch Python. If a signal's handler raises meanwhile, the work stops at its next
// platform::check_interrupt(), and this raises that exception.
template <class Work>
auto without_gil(const Work& work) {
  auto result = [&] {
    Unlocked unlocked;
    const platform::InterruptScope scope([&] { return unlocked.run_signal_handlers(); });
    return work();
  }();
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return result;
}

}  // namespace plumb::python
