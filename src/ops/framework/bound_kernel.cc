#include "ops/framework/bound_kernel.h"

namespace plumb::ops {

std::vector<std::byte> joined_bytes(std::span<const std::byte> head,
                                    std::span<const std::byte> tail) {
  std::vector<std::byte> bytes(head.size() + tail.size());
  std::ranges::copy(tail, std::ranges::copy(head, bytes.begin()).out);
  return bytes;
}

}  // namespace plumb::ops
