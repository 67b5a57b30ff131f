// Finds the size of a slice whose bounds come from data, where that size is fixed all the same.
//
// A converter writes x[i : i + 4] as a STRIDED_SLICE whose begins and ends are both computed from
// i. To see that they are always 4 apart, each small integer tensor is followed as a list of terms
// of the form factor * unknown + offset. What cannot be written so is a new unknown.
//
// The slice is then given examples of its bounds, from which inference takes its shape. Its kernel
// works from the real bounds, and fails the run if they select another shape, as they do at the end
// of the axis.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "ir/graph.h"

namespace plumb::passes {

class SliceSizer {
 public:
  explicit SliceSizer(const Graph& graph) : graph_(graph) {}

  // Before a node is inferred: gives it examples, if it is such a slice.
  void give_examples(Node& node) const;

  // After a node is inferred: follows its result, if that may become a bound.
  void follow(const Node& node);

 private:
  struct Term {
    std::int64_t offset = 0;
    std::int64_t factor = 0;
    std::pair<TensorId, std::int64_t> unknown =
        {};  // An element of a tensor, unless `factor` is 0.

    [[nodiscard]] bool is_known() const { return factor == 0; }
  };
  using Terms = std::vector<Term>;

  static std::optional<Term> combine(Op op, const Term& a, const Term& b);
  static std::optional<BoundExamples> slice_examples(const Terms& begins, const Terms& sizes);
  static std::optional<BoundExamples> strided_examples(const StridedSliceOptions& options,
                                                       const Terms& begins, const Terms& ends,
                                                       const Terms& strides);

  // Empty unless the tensor holds a few int32 or int64.
  [[nodiscard]] Terms terms_of(TensorId id) const;
  [[nodiscard]] Terms terms_of_arithmetic(const Node& node) const;

  const Graph& graph_;
  std::map<TensorId, Terms> followed_;
};

}  // namespace plumb::passes
