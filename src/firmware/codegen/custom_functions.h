// The source by which an export calls the user's functions for its custom operators.
#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "program/program.h"

namespace plumb::firmware {

// The embedded sources that an export's header and program include if it has a custom operator.
inline constexpr const char* kCTypesHeader = "plumb/c_types.h";
inline constexpr const char* kCustomCallHeader = "firmware/runtime/custom_call.h";

class CustomFunctions {
 public:
  CustomFunctions(const std::string& name, const Program& program);

  // The C function's name, by its operator's.
  [[nodiscard]] const std::map<std::string, std::string>& names() const { return names_; }
  [[nodiscard]] bool empty() const { return names_.empty(); }

  // For the header.
  [[nodiscard]] std::string declarations() const;

  // The definition of a kernel of this name, which calls the function of the layer of this number.
  [[nodiscard]] std::string define_kernel(const std::string& kernel, const CustomLayer& layer,
                                          std::size_t number) const;

 private:
  std::map<std::string, std::string> names_;
};

}  // namespace plumb::firmware
