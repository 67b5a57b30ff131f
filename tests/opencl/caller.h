// What a caller of the library brings, and ways to make its driver behave differently.
#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "conv/support/conv_case.h"
#include "opencl/driver/compiler.h"
#include "plumb/opencl.h"

namespace plumb::opencl_test {

using conv_test::Bytes;
using opencl::api;
using opencl::Owned;

template <class T, class E>
T value_of(Result<T, E> result) {
  if (!result) throw std::runtime_error(result.error().message());
  return std::move(*result);
}

template <class T, class E>
std::string message_of(const Result<T, E>& result) {
  return result ? "no error" : result.error().message();
}

// The engine's context on the default device. It is held for good, so that programs build once.
opencl::Compiler& shared_compiler();

// A simulator is a thousand times slower, so tests give it less.
bool is_simulated();

// An environment variable's number.
int setting(const char* name, int usual);

Owned<cl_command_queue> make_queue();
Owned<cl_mem> upload(Bytes bytes);
Bytes download(cl_command_queue queue, cl_mem memory);

// Of the shared context. It has no programs yet.
opencl::Device fresh_device(const opencl::DeviceOptions& options = {.cache_folder = ""});

Result<opencl::Convolution> create(const opencl::Device& device, const conv_test::ConvCase& conv,
                                   const conv_test::ConvData& data);

// While it lives, Plumb calls `stand_in` in place of one of OpenCL's functions.
template <auto kFunction>
class Replaced {
 public:
  using Function = std::remove_reference_t<decltype(api().*kFunction)>;
  static inline Function original = nullptr;

  explicit Replaced(Function stand_in) {
    shared_compiler();
    original = std::exchange(api().*kFunction, stand_in);
  }
  Replaced(const Replaced&) = delete;
  Replaced& operator=(const Replaced&) = delete;
  ~Replaced() { api().*kFunction = original; }
};

// While it lives, the device gives other answers to some questions.
class Disguise {
 public:
  Disguise();
  ~Disguise();

  template <class Value>
  void answer(cl_device_info question, const Value& value) {
    set_answer(question, {reinterpret_cast<const char*>(&value), sizeof value});
  }

 private:
  static void set_answer(cl_device_info question, const std::string& bytes);

  Replaced<&opencl::Api::clGetDeviceInfo> replaced_;
};

}  // namespace plumb::opencl_test
