// Finds a formula among the nodes of a graph.
//
// A *pattern* describes how a tensor is computed, and is written as that formula:
//
//     const Capture x;
//     const Pattern swish = x * apply(Op::logistic, {x});
//
// A *capture* stands for one tensor wherever it occurs, and a match tells which. The operands of
// ADD and MUL match in either order. A RESHAPE between two operators is passed over, so a match
// says nothing of shapes: the pass must check that each operand is broadcast as it assumes.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "ir/graph.h"

namespace plumb::passes {

class Match;

class Pattern {
 public:
  // Matches what remains of the whole pattern.
  using Rest = std::function<bool()>;
  // Calls `rest` for each way in which the tensor fits, until that returns true. If it never does,
  // the match is left as it was.
  using Rule = std::function<bool(Match&, TensorId, const Rest& rest)>;

  explicit Pattern(Rule rule) : rule_(std::make_shared<const Rule>(std::move(rule))) {}
  // A float32 constant that has this value in every element, to about five digits.
  Pattern(double value);  // Not explicit, which lets formulas hold numbers.

  bool matches(Match& match, TensorId id, const Rest& rest) const;

 private:
  std::shared_ptr<const Rule> rule_;
};

class Capture : public Pattern {
 public:
  Capture();  // Of any tensor.
  explicit Capture(const Pattern& pattern);

 private:
  friend class Match;
  using Name = std::shared_ptr<const void>;  // Copies of a capture share its address.

  Capture(const Pattern& pattern, Name name);

  Name name_;
};

// The result of `op`, whose first inputs match `inputs`. Only the last operator of a whole pattern
// may have a fused activation, unless it is the one that is `harmless` here.
Pattern apply(Op op, std::vector<Pattern> inputs, Activation harmless = Activation::none());
// The first of these that lets the whole pattern match.
Pattern either(std::vector<Pattern> choices);
// These factors, multiplied in any order and grouping.
Pattern product(const std::vector<Pattern>& factors);
// `test` is asked once `pattern` has matched the tensor.
Pattern such_that(Pattern pattern, std::function<bool(const Match&, TensorId)> test);

Pattern any_constant();  // Of float32.
Pattern any_number();    // Likewise, with the same value in every element.

inline Pattern operator+(const Pattern& a, const Pattern& b) { return apply(Op::add, {a, b}); }
inline Pattern operator-(const Pattern& a, const Pattern& b) { return apply(Op::sub, {a, b}); }
inline Pattern operator*(const Pattern& a, const Pattern& b) { return apply(Op::mul, {a, b}); }
inline Pattern operator/(const Pattern& a, const Pattern& b) { return apply(Op::div, {a, b}); }

// These three match each of the ways in which converters write them.
Pattern operator-(const Pattern& a);
Pattern squared(const Pattern& a);
Pattern times(const Pattern& a, double factor);

// The value of `any_number`.
std::optional<float> number_in(const Tensor& tensor);

// Whether a constant of a file stands for `wanted`.
bool is_close(double value, double wanted);

// The nodes and tensors that a pattern has been found in.
class Match {
 public:
  explicit Match(Graph& graph);

  [[nodiscard]] Graph& graph() const { return graph_; }
  [[nodiscard]] const Tensor& tensor(TensorId id) const { return graph_.tensors[id]; }
  // The tensor as it was before any reshapes. Those must be of the original graph, as must `id`.
  [[nodiscard]] TensorId source_of(TensorId id) const { return sources_[id]; }
  [[nodiscard]] const Node* producer(TensorId id) const { return producers_[id]; }

  // Without the reshapes between them. The first computes the result, and some may be repeated.
  [[nodiscard]] const std::vector<const Node*>& nodes() const { return nodes_; }
  [[nodiscard]] const Tensor& result() const { return tensor(nodes_[0]->outputs[0]); }

  // The source that a capture stands for, or kAbsent if it is in a choice that was not taken.
  [[nodiscard]] TensorId operator[](const Capture& capture) const;
  // The capture's tensor in the shape of the result, if a node reads it so. Else kAbsent.
  [[nodiscard]] TensorId shaped_as_result(const Capture& capture) const;

  // Tries to match the result of `node`, and calls `accept` with each way until that returns true.
  // Only ways in which nothing else needs an intermediate result count.
  bool find(const Pattern& pattern, const Node& node, const Pattern::Rest& accept);

 private:
  friend class Capture;
  friend Pattern apply(Op op, std::vector<Pattern> inputs, Activation harmless);

  [[nodiscard]] bool is_self_contained() const;

  Graph& graph_;
  // By TensorId.
  std::vector<const Node*> producers_;
  std::vector<TensorId> sources_;
  std::vector<std::int32_t> uses_;  // Of a source in all its shapes, as an input or a graph output.

  std::vector<const Node*> nodes_;
  std::vector<std::pair<const void*, TensorId>> captured_;
};

// What is to take the place of a match: its `op`, `inputs` and `options`. Nothing declines it.
using Replacer = std::function<std::optional<Node>(const Match&)>;

// Replaces each match of a float32 formula by one node, and says whether there was any. Of matches
// that share nodes, the one that ends last is taken. That changes how results are rounded, so a
// formula stays as it is if an integer depends on it.
bool fuse_matches(Graph& graph, const Pattern& pattern, const Replacer& replace);

}  // namespace plumb::passes
