// plumb devices
#include "opencl/driver/devices.h"

#include "cli/commands/commands.h"
#include "cli/report/table.h"
#include "core/cpu.h"
#include "core/target.h"
#include "runtime/backends.h"

namespace plumb::cli {
namespace {

void report_cpu(Reply& reply) {
  std::vector<std::string> features;
  for (const CpuFeature& known : known_cpu_features()) {
    if (cpu_features().has(known.feature)) features.emplace_back(known.name);
  }
  std::vector<std::string> targets;
  for (const Target target : kTargets) {
    if (target != Target::host && runs_here(target)) targets.emplace_back(name_of(target));
  }
  const char* const host = name_of(resolve(Target::host));
  reply.text += "CPU\n" + table("ll", {{"features", join(features, " ")},
                                       {"targets", join(targets, " ")},
                                       {"host", host}});
  reply.json.emplace_back("cpu", Json::Object{{"features", Json::array_of(features)},
                                              {"targets", Json::array_of(targets)},
                                              {"host", host}});
}

#if PLUMB_OPENCL

void report_device(std::size_t number, const opencl::DeviceFacts& device, bool is_default,
                   Reply& reply, Json::Array& described) {
  std::vector<Row> rows = {
      {"type", concat(device.type, ", ", counted(device.compute_units, "compute unit"))},
      {"platform", device.platform},
      {"version", device.version},
      {"driver", device.driver},
      {"memory", concat(grouped(device.memory_bytes >> 20), " MiB, and at most ",
                        grouped(device.largest_buffer_bytes >> 20), " MiB in one buffer")}};
  if (!device.problem.empty()) rows.push_back({"unusable", "it " + device.problem});
  reply.text += concat("\nOpenCL device ", number, is_default ? " (the default)" : "", ": ",
                       device.name, "\n", table("ll", rows));
  described.emplace_back(
      Json::Object{{"number", number},
                   {"default", is_default},
                   {"name", device.name},
                   {"type", device.type},
                   {"platform", device.platform},
                   {"version", device.version},
                   {"driver", device.driver},
                   {"compute_units", device.compute_units},
                   {"memory_bytes", device.memory_bytes},
                   {"largest_buffer_bytes", device.largest_buffer_bytes},
                   {"problem", device.problem.empty() ? Json() : Json(device.problem)}});
}

Status report_devices(Reply& reply, Json::Array& described) {
  PLUMB_TRY_VALUE(devices, opencl::list_devices());
  const Result<opencl::DeviceFacts> chosen = opencl::choose_device(devices, "");
  for (std::size_t number = 0; number < devices.size(); ++number) {
    const opencl::DeviceFacts& device = devices[number];
    report_device(number, device, chosen && device.id == chosen->id, reply, described);
  }
  return {};
}

#else

Status report_devices(Reply& /*reply*/, Json::Array& /*described*/) {
  return runtime::find_backend(Target::opencl).error();
}

#endif

}  // namespace

Outcome<Reply> devices_command(const Arguments& /*arguments*/) {
  Reply reply;
  report_cpu(reply);
  Json::Array described;
  if (const Status status = report_devices(reply, described); !status) {
    reply.text += concat("\nOpenCL\n  ", status.error().message(), "\n");
    reply.json.emplace_back("opencl_problem", status.error().message());
  }
  reply.json.emplace_back("opencl", described);
  return reply;
}

}  // namespace plumb::cli
