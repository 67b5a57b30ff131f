#include "conv/conv_plan.h"

#include "core/bytes.h"
#include "core/error.h"
#include "core/hash.h"
#include "core/target.h"
#include "kernels/table/conv.h"

namespace plumb::conv {

Result<ConvPlan> plan_conv(const ConvProblem& problem, Target target) {
  const ConvKernel* const row = table::choose_convolution(problem, features_of(target));
  if (row == nullptr) return unsupported("no kernel for ", target, " accepts this convolution");
  return plan_conv(problem, *row);
}

Result<ConvPlan> plan_conv(const ConvProblem& problem, const ConvKernel& row) {
  ConvPlan plan = {problem, &row, row.needs(problem)};
  plan.problem.kernel_tag = hash_of(row.kernel.name);
  if (plan.needs.data_bytes > kMaxBytes - std::int64_t{sizeof(ConvParams)} ||
      plan.needs.scratch_bytes > kMaxBytes) {
    return unsupported("the packed filter or the scratch is larger than ", kMaxBytes, " bytes");
  }
  return plan;
}

void pack_conv(const ConvPlan& plan, const ConvSpec& spec, const std::byte* filter,
               const std::byte* bias, std::byte* packed) {
  write_packed(plan.problem, ConvWeights(plan.problem, spec, filter, bias), plan.row->pack,
               {packed, plan.packed_bytes()});
}

}  // namespace plumb::conv
