#include "opencl/driver/devices.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstring>
#include <mutex>

#include "opencl/driver/api.h"

namespace plumb::opencl {
namespace {

template <class Query, class Object>
std::string query_text(Query* function, Object object, cl_uint what) {
  std::string text = query_all<std::string>(function, object, what);
  text.resize(std::strlen(text.c_str()));
  return text;
}

std::string type_name(cl_device_type type) {
  // A simulator may claim every type.
  if ((type & CL_DEVICE_TYPE_CPU) != 0) return "cpu";
  if ((type & CL_DEVICE_TYPE_GPU) != 0) return "gpu";
  return (type & CL_DEVICE_TYPE_ACCELERATOR) != 0 ? "accelerator" : "custom";
}

std::string problem_of(cl_device_id id, const std::string& version) {
  const auto has = [&](cl_device_info what) {
    return query<cl_bool>(api().clGetDeviceInfo, id, what) != CL_FALSE;
  };
  if (!has(CL_DEVICE_AVAILABLE)) return "is not available";
  if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1")) {
    return "is older than OpenCL 1.2";
  }
  if (!has(CL_DEVICE_COMPILER_AVAILABLE)) return "has no compiler";
  return has(CL_DEVICE_ENDIAN_LITTLE) ? "" : "is big-endian";
}

// Calls clGetPlatformIDs or clGetDeviceIDs, to which having none is an error.
template <class Id, class List, class... Arguments>
std::vector<Id> list_ids(List* function, Arguments... arguments) {
  cl_uint count = 0;
  if (function(arguments..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Id> ids(count);
  if (function(arguments..., count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

bool mentions(std::string_view text, std::string_view words) {
  // Clang 14 cannot compile ranges::search.
  const auto same = [](unsigned char a, unsigned char b) {
    return std::tolower(a) == std::tolower(b);
  };
  return std::search(text.begin(), text.end(), words.begin(), words.end(), same) != text.end();
}

}  // namespace

DeviceFacts facts_of(cl_device_id device) {
  auto* const info = api().clGetDeviceInfo;
  const auto text = [&](cl_device_info what) { return query_text(info, device, what); };
  const auto bytes = [&](cl_device_info what) {
    return static_cast<std::int64_t>(query<cl_ulong>(info, device, what));
  };
  auto* const platform = query<cl_platform_id>(info, device, CL_DEVICE_PLATFORM);
  const auto floats = query<cl_device_fp_config>(info, device, CL_DEVICE_SINGLE_FP_CONFIG);
  constexpr cl_device_fp_config kExtremes = CL_FP_DENORM | CL_FP_INF_NAN;
  auto group = query<std::size_t>(info, device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  const auto sides =
      query_all<std::vector<std::size_t>>(info, device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  if (!sides.empty()) group = std::min(group, sides[0]);
  return {
      .id = device,
      .name = text(CL_DEVICE_NAME),
      .platform = query_text(api().clGetPlatformInfo, platform, CL_PLATFORM_NAME),
      .version = text(CL_DEVICE_VERSION),
      .driver = text(CL_DRIVER_VERSION),
      .type = type_name(query<cl_device_type>(info, device, CL_DEVICE_TYPE)),
      .problem = problem_of(device, text(CL_DEVICE_VERSION)),
      .compute_units = query<cl_uint>(info, device, CL_DEVICE_MAX_COMPUTE_UNITS),
      .memory_bytes = bytes(CL_DEVICE_GLOBAL_MEM_SIZE),
      .largest_buffer_bytes = bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
      .largest_work_group = static_cast<std::int64_t>(group),
      .lanes = query<cl_uint>(info, device, CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT) >= 8 ? 8 : 4,
      .has_long = text(CL_DEVICE_PROFILE) == "FULL_PROFILE" ||
                  mentions(text(CL_DEVICE_EXTENSIONS), "cles_khr_int64"),
      .rounds_to_nearest = (floats & CL_FP_ROUND_TO_NEAREST) != 0,
      .has_denormals = (floats & kExtremes) == kExtremes,
      .divides_correctly = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0};
}

Result<std::vector<DeviceFacts>> list_devices() {
  PLUMB_TRY(load_api());
  // Some drivers set up their devices on the first call, and show none to other threads meanwhile.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  std::vector<DeviceFacts> devices;
  std::string drivers;
  for (cl_platform_id platform : list_ids<cl_platform_id>(api().clGetPlatformIDs)) {
    drivers += drivers.empty() ? "" : " or ";
    drivers += query_text(api().clGetPlatformInfo, platform, CL_PLATFORM_NAME);
    for (cl_device_id device :
         list_ids<cl_device_id>(api().clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)) {
      devices.push_back(facts_of(device));
    }
  }
  if (!devices.empty()) return devices;
  if (drivers.empty()) {
    return Error(ErrorCode::system, "there is no OpenCL device: no driver is installed");
  }
  return make_error(ErrorCode::system, "there is no OpenCL device: none is offered by ", drivers,
                    ", which may lack access to the hardware or to a cache folder of its own");
}

Result<DeviceFacts> choose_device(const std::vector<DeviceFacts>& devices,
                                  std::string_view choice) {
  std::vector<DeviceFacts> matches;
  std::size_t number = 0;
  const char* const end = choice.data() + choice.size();
  const std::from_chars_result parsed = std::from_chars(choice.data(), end, number);
  const bool is_number = parsed.ec == std::errc() && parsed.ptr == end;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    const DeviceFacts& device = devices[i];
    if (is_number ? i == number
                  : choice.empty() || mentions(device.name, choice) ||
                        mentions(device.platform, choice)) {
      matches.push_back(device);
    }
  }
  if (matches.empty()) {
    return invalid("none of the ", devices.size(), " OpenCL device(s) is ",
                   is_number ? "numbered " : "named ", choice, "; `plumb devices` lists them");
  }
  return *std::ranges::min_element(matches, {}, [](const DeviceFacts& device) {
    return std::pair(!device.problem.empty(), device.type != "gpu");
  });
}

Result<DeviceFacts> find_device(std::string_view choice) {
  PLUMB_TRY_VALUE(devices, list_devices());
  return choose_device(devices, choice);
}

}  // namespace plumb::opencl
