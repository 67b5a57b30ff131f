#include "conv/choice.h"

#include "core/bytes.h"
#include "core/error.h"
#include "core/hash.h"
#include "core/target.h"
#include "kernels/table/conv.h"

namespace plumb::conv {

Result<ConvChoice> choose_kernel(const ConvProblem& problem, Target target) {
  const ConvKernel* const row = table::choose_convolution(problem, features_of(target));
  if (row == nullptr) return unsupported("no kernel for ", target, " accepts this convolution");
  return choose_kernel(problem, *row);
}

Result<ConvChoice> choose_kernel(const ConvProblem& problem, const ConvKernel& row) {
  ConvChoice choice = {problem, &row, row.needs(problem)};
  choice.problem.kernel_tag = hash_of(row.kernel.name);
  if (choice.needs.data_bytes > kMaxBytes - std::int64_t{sizeof(ConvParams)} ||
      choice.needs.scratch_bytes > kMaxBytes) {
    return unsupported("the packed filter or the scratch is larger than ", kMaxBytes, " bytes");
  }
  return choice;
}

void pack_conv(const ConvChoice& choice, const ConvSpec& spec, const std::byte* filter,
               const std::byte* bias, std::byte* packed) {
  write_packed(choice.problem, ConvWeights(choice.problem, spec, filter, bias), choice.row->pack,
               {packed, choice.packed_bytes()});
}

}  // namespace plumb::conv
