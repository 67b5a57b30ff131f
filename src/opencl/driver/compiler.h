// Builds programs for one device of a context, once each.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "opencl/driver/api.h"
#include "opencl/driver/devices.h"
#include "platform/disk_cache.h"

namespace plumb::opencl {

// It is thread-safe.
class Compiler {
 public:
  // Retains the context.
  Compiler(cl_context context, DeviceFacts device, platform::DiskCache cache);

  static Result<std::shared_ptr<Compiler>> create(cl_context context, DeviceFacts device,
                                                  platform::DiskCache cache);

  // In a context of Plumb's own. All who ask for one device share it, while any of them holds it.
  static Result<std::shared_ptr<Compiler>> open(std::string_view choice);

  [[nodiscard]] cl_context context() const { return context_.get(); }
  [[nodiscard]] const DeviceFacts& device() const { return device_; }
  [[nodiscard]] const platform::DiskCache& cache() const { return cache_; }

  struct Built {
    Owned<cl_program> program;
    std::string key;  // Names the device, its driver, the options and the source.
  };

  // The program of an embedded file. It lives as long as this object.
  Result<const Built*> build(const std::string& file, const std::string& defines);

 private:
  [[nodiscard]] Owned<cl_program> from_binary(const std::string& binary,
                                              const std::string& options) const;
  [[nodiscard]] Result<Owned<cl_program>> from_source(const std::string& file,
                                                      const std::string& source,
                                                      const std::string& options) const;
  [[nodiscard]] std::string binary_of(cl_program program) const;

  Owned<cl_context> context_;
  DeviceFacts device_;
  platform::DiskCache cache_;
  std::mutex mutex_;
  std::map<std::string, Built> programs_;
};

}  // namespace plumb::opencl
