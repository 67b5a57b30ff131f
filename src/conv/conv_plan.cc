#include "conv/conv_plan.h"

#include <cstring>

#include "core/bytes.h"
#include "core/error.h"
#include "core/hash.h"
#include "core/target.h"

namespace plumb::conv {

Result<ConvPlan> plan_conv(const ConvProblem& problem, Target target) {
  target = resolve(target);
  for (const ConvKernelList family : conv_kernel_table()) {
    for (const ConvKernel& kernel : family()) {
      if (includes(target, kernel.target) && kernel.accepts(problem)) {
        return plan_conv(problem, kernel);
      }
    }
  }
  return unsupported("no kernel for ", target, " accepts this convolution");
}

Result<ConvPlan> plan_conv(const ConvProblem& problem, const ConvKernel& kernel) {
  ConvPlan plan = {problem, &kernel, kernel.needs(problem)};
  plan.problem.kernel_tag = hash_of(kernel.entry.name);
  if (plan.needs.data_bytes > kMaxBytes - std::int64_t{sizeof(ConvParams)} ||
      plan.needs.scratch_bytes > kMaxBytes) {
    return unsupported("the packed filter or the scratch is larger than ", kMaxBytes, " bytes");
  }
  return plan;
}

void pack_conv(const ConvPlan& plan, const ConvSpec& spec, const std::byte* filter,
               const std::byte* bias, std::byte* packed) {
  const ConvProblem& problem = plan.problem;
  store<ConvParams>(packed, 0, problem);
  std::byte* data = packed + sizeof(ConvParams);
  std::memset(data, 0, plan.needs.data_bytes);
  plan.kernel->pack(problem, ConvWeights(problem, spec, filter, bias), data);
}

}  // namespace plumb::conv
