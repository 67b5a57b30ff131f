#include "opencl/driver/compiler.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "opencl/driver/sources.h"
#include "platform/interrupt.h"

namespace plumb::opencl {
namespace {

Status check_usable(const DeviceFacts& device) {
  if (device.problem.empty()) return {};
  return unsupported("the OpenCL device ", device.name, " ", device.problem);
}

// The line of a build log that says the most.
std::string_view first_complaint(std::string_view log) {
  const std::size_t error = log.find("error");
  log.remove_prefix(error != std::string_view::npos ? error : 0);
  return log.substr(0, log.find_first_of(std::string_view("\n\0", 2)));
}

}  // namespace

Compiler::Compiler(cl_context context, DeviceFacts device, platform::DiskCache cache)
    : context_(context), device_(std::move(device)), cache_(std::move(cache)) {
  api().clRetainContext(context);
}

Result<std::shared_ptr<Compiler>> Compiler::create(cl_context context, DeviceFacts device,
                                                   platform::DiskCache cache) {
  PLUMB_TRY(check_usable(device));
  return std::make_shared<Compiler>(context, std::move(device), std::move(cache));
}

Result<std::shared_ptr<Compiler>> Compiler::open(std::string_view choice) {
  PLUMB_TRY_VALUE(device, find_device(choice));
  PLUMB_TRY(check_usable(device));
  static std::mutex mutex;
  static std::map<cl_device_id, std::weak_ptr<Compiler>> opened;
  const std::lock_guard lock(mutex);
  if (std::shared_ptr<Compiler> shared = opened[device.id].lock()) return shared;

  auto* const platform =
      query<cl_platform_id>(api().clGetDeviceInfo, device.id, CL_DEVICE_PLATFORM);
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              reinterpret_cast<cl_context_properties>(platform), 0};
  PLUMB_TRY_VALUE(context, opencl::create("opening the device", api().clCreateContext, properties,
                                          1, &device.id, nullptr, nullptr));
  auto compiler = std::make_shared<Compiler>(
      context.get(), device, platform::DiskCache(platform::DiskCache::user_folder("opencl")));
  opened[device.id] = compiler;
  return compiler;
}

Result<const Compiler::Built*> Compiler::build(const std::string& file,
                                               const std::string& defines) {
  PLUMB_TRY(platform::check_interrupt());
  const std::lock_guard lock(mutex_);
  if (const auto known = programs_.find(file + defines); known != programs_.end()) {
    return &known->second;
  }
  std::string options = "-cl-std=CL1.2 -w -DLANES=" + std::to_string(device_.lanes) + defines;
  if (device_.has_long) options += " -DHAS_LONG";
  if (device_.divides_correctly) options += " -cl-fp32-correctly-rounded-divide-sqrt";
  const std::string source = source_of(file);
  Built built;
  for (const std::string& part :
       {device_.platform, device_.name, device_.version, device_.driver, options, source}) {
    built.key += part + '\n';
  }

  if (const auto binary = cache_.find("program", built.key)) {
    built.program = from_binary(*binary, options);
  }
  if (!built.program) {
    PLUMB_TRY_VALUE(program, from_source(file, source, options));
    built.program = std::move(program);
    // A driver may compile anew to give a binary.
    if (cache_.is_writable()) cache_.keep("program", built.key, binary_of(built.program.get()));
  }
  return &(programs_[file + defines] = std::move(built));
}

Owned<cl_program> Compiler::from_binary(const std::string& binary,
                                        const std::string& options) const {
  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  Owned<cl_program> program(
      api().clCreateProgramWithBinary(context(), 1, &device_.id, &size, &bytes, nullptr, nullptr));
  if (program && api().clBuildProgram(program.get(), 1, &device_.id, options.c_str(), nullptr,
                                      nullptr) == CL_SUCCESS) {
    return program;
  }
  return nullptr;
}

Result<Owned<cl_program>> Compiler::from_source(const std::string& file, const std::string& source,
                                                const std::string& options) const {
  const std::string doing = "building " + file + " for " + device_.name;
  const char* text = source.c_str();
  PLUMB_TRY_VALUE(program, opencl::create(doing, api().clCreateProgramWithSource, context(), 1,
                                          &text, nullptr));
  const Status status =
      check(api().clBuildProgram(program.get(), 1, &device_.id, options.c_str(), nullptr, nullptr),
            doing);
  if (status) return std::move(program);
  const auto log = query_all<std::string>(api().clGetProgramBuildInfo, program.get(), device_.id,
                                          CL_PROGRAM_BUILD_LOG);
  const std::string_view complaint = first_complaint(log);
  return make_error(ErrorCode::system, status.error().message(), complaint.empty() ? "" : ": ",
                    complaint);
}

// A program has a binary for each device of its context.
std::string Compiler::binary_of(cl_program program) const {
  auto* const info = api().clGetProgramInfo;
  const auto devices = query_all<std::vector<cl_device_id>>(info, program, CL_PROGRAM_DEVICES);
  const auto sizes = query_all<std::vector<std::size_t>>(info, program, CL_PROGRAM_BINARY_SIZES);
  const std::size_t ours = std::ranges::find(devices, device_.id) - devices.begin();
  if (ours >= std::min(devices.size(), sizes.size())) return {};
  std::vector<std::string> binaries(sizes.size());
  std::vector<char*> addresses;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    binaries[i].resize(sizes[i]);
    addresses.push_back(binaries[i].data());
  }
  const cl_int code = info(program, CL_PROGRAM_BINARIES, addresses.size() * sizeof(char*),
                           addresses.data(), nullptr);
  return code == CL_SUCCESS ? binaries[ours] : "";
}

}  // namespace plumb::opencl
