// The commands. Each returns what it has to say, and main prints that as text or as JSON.
#pragma once

#include <string>

#include "cli/arguments.h"
#include "cli/common.h"
#include "cli/report/json.h"

namespace plumb::cli {

struct Reply {
  std::string text = {};
  Json::Object json = {};
  // If not empty, the command has findings to show but fails all the same, for this reason.
  std::string failure = {};
  bool is_printed = false;  // The command has printed its findings as it went.
};

Command run_command;
Command inspect_command;
Command bench_command;
Command verify_command;
Command eval_command;
Command compare_command;
Command optimize_command;
Command export_command;
Command devices_command;

}  // namespace plumb::cli
