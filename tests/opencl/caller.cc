#include "opencl/caller.h"

#include <cstdlib>
#include <cstring>
#include <map>

#include "opencl/driver/resources.h"

namespace plumb::opencl_test {
namespace {

std::map<cl_device_info, std::string> disguised_answers;

cl_int disguised_info(cl_device_id device, cl_device_info question, std::size_t room, void* value,
                      std::size_t* size) {
  const auto found = disguised_answers.find(question);
  if (found == disguised_answers.end()) {
    return Replaced<&opencl::Api::clGetDeviceInfo>::original(device, question, room, value, size);
  }
  if (size != nullptr) *size = found->second.size();
  if (value != nullptr) std::memcpy(value, found->second.data(), room);
  return CL_SUCCESS;
}

template <class Conv>
Result<opencl::Convolution> create_as(const opencl::Device& device, const ConvSpec& spec,
                                      const conv_test::ConvData& data) {
  PLUMB_TRY_VALUE(made, Conv::create(device, spec, data.filter, data.bias));
  return opencl::Convolution(made);
}

}  // namespace

opencl::Compiler& shared_compiler() {
  // Never destroyed: by then the driver may be gone.
  static const auto* const compiler = new auto(value_of(opencl::Compiler::open("")));
  return **compiler;
}

bool is_simulated() { return shared_compiler().device().platform == "Oclgrind"; }

int setting(const char* name, int usual) {
  const char* const text = std::getenv(name);
  return text == nullptr ? usual : std::stoi(text);
}

Owned<cl_command_queue> make_queue() {
  return value_of(opencl::make_queue(shared_compiler(), false));
}

Owned<cl_mem> upload(Bytes bytes) {
  cl_context context = shared_compiler().context();
  return value_of(opencl::create("uploading", api().clCreateBuffer, context, CL_MEM_COPY_HOST_PTR,
                                 bytes.size(), bytes.data()));
}

Bytes download(cl_command_queue queue, cl_mem memory) {
  Bytes bytes(opencl::query<std::size_t>(api().clGetMemObjectInfo, memory, CL_MEM_SIZE));
  if (api().clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, bytes.size(), bytes.data(), 0, nullptr,
                                nullptr) != CL_SUCCESS) {
    throw std::runtime_error("cannot read a buffer");
  }
  return bytes;
}

opencl::Device fresh_device(const opencl::DeviceOptions& options) {
  return value_of(
      opencl::Device::create(shared_compiler().context(), shared_compiler().device().id, options));
}

Result<opencl::Convolution> create(const opencl::Device& device, const conv_test::ConvCase& conv,
                                   const conv_test::ConvData& data) {
  return conv.recipe().kind == conv::ConvKind::depthwise
             ? create_as<opencl::DepthwiseConv2D>(device, conv.spec(), data)
             : create_as<opencl::Conv2D>(device, conv.spec(), data);
}

Disguise::Disguise() : replaced_(disguised_info) {}
Disguise::~Disguise() { disguised_answers.clear(); }

void Disguise::set_answer(cl_device_info question, const std::string& bytes) {
  disguised_answers[question] = bytes;
}

}  // namespace plumb::opencl_test
