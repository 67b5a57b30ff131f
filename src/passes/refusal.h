// Collects every reason why a model cannot run.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <compare>
#include "ir/graph.h"
#include "plumb/load_error.h"

namespace plumb::passes {

class Refusal {
 public:
  void add(const Error& error);
  // Nodes of one subgraph and operator with one reason share a line.
  void add(const Node& node, const Error& error);
  void add(const Refusal& other);

  [[nodiscard]] bool is_empty() const { return lines_.empty(); }
  // Success if nothing was added. The code is `invalid` if any reason's is.
  [[nodiscard]] Result<void, LoadError> result() const;

 private:
  struct Reason {
    std::int32_t subgraph = 0;
    std::string op = {};  // Empty if no node is to blame.
    std::string text = {};
    auto operator<=>(const Reason&) const = default;
  };

  struct Line {
    Reason reason = {};
    std::set<std::int32_t> nodes = {};  // By Node::file_index.
  };

  Line& line_for(const Reason& reason, ErrorCode code);

  ErrorCode code_ = ErrorCode::unsupported;
  std::vector<Line> lines_;
  std::map<Reason, std::size_t> positions_;
};

}  // namespace plumb::passes
