// The source by which an export calls the user's functions for its custom operators.
#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "program/program.h"

namespace plumb::firmware {

bool has_custom_layer(const Program& program);

class CustomFunctions {
 public:
  CustomFunctions(const std::string& name, const Program& program);

  // The C function's name, by its operator's.
  [[nodiscard]] const std::map<std::string, std::string>& names() const { return names_; }

  // For the header.
  [[nodiscard]] std::string declarations() const;

  // The definition of a kernel of this name, which calls the function of the layer of this number.
  [[nodiscard]] std::string define_kernel(const std::string& kernel, const CustomLayer& layer,
                                          std::size_t number) const;

 private:
  std::map<std::string, std::string> names_;
};

}  // namespace plumb::firmware
