// A memory plan, as a file's metadata holds it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "ir/graph.h"

namespace plumb::formats {

// The names of the metadata entries that hold tflite-micro's plan and ONE's.
inline constexpr std::string_view kMicroPlanTable = "OfflineMemoryAllocation";
inline constexpr std::string_view kOnePlanTable = "ONE_execution_plan_table";

// A plan that is not yet decoded. That takes knowledge of the operators, so plan/foreign does it.
struct StoredPlan {
  std::string table = {};
  SharedBytes contents = {};     // Empty if the entry names no buffer of the file.
  std::size_t file_tensors = 0;  // Of all the file's graphs.
};

}  // namespace plumb::formats
