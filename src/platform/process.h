// Runs other programs, and gives them a place to work in.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "platform/cleanup.h"
#include "text/text.h"

namespace plumb::platform {

using CommandLine = std::vector<std::string>;

// Runs a program in `folder`, with no shell and no input, and returns all that it printed. If it
// fails, so does this, and the message quotes it. Its temporary files go in `folder` too. A signal
// that cleanup.h handles kills it, and every process that it has started.
Outcome<std::string> run_program(const CommandLine& command, const std::filesystem::path& folder);

// A new, private folder in the system's place for temporary files. It goes with its contents.
Outcome<TemporaryPath> make_temporary_folder();

}  // namespace plumb::platform
