// What surrounds the process: its variables, its programs and its terminal.
#pragma once

#include <optional>
#include <string>

namespace plumb::platform {

// Nothing if the variable is not set. One that is set may be empty.
std::optional<std::string> environment_variable(const char* name);

// Whether PATH has a program of this name.
bool is_installed(const std::string& program);

bool standard_error_is_terminal();

}  // namespace plumb::platform
