// Collects every reason why a model cannot run.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "ir/graph.h"
#include "plumb/load_error.h"

namespace plumb::passes {

class Refusal {
 public:
  void add(const Error& error);
  // Nodes of one operator with one reason share a line.
  void add(const Node& node, const Error& error);

  // Success if nothing was added. The code is `invalid` if any reason's is.
  [[nodiscard]] Result<void, LoadError> result() const;

 private:
  struct Line {
    std::string op;  // Empty if no node is to blame.
    std::string reason;
    std::vector<std::int32_t> nodes;
  };

  Line& line_for(const std::string& op, const Error& error);

  ErrorCode code_ = ErrorCode::unsupported;
  std::vector<Line> lines_;
  std::map<std::pair<std::string, std::string>, std::size_t> positions_;
};

}  // namespace plumb::passes
